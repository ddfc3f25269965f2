"""One agent's client for many robots. It needs interlock_client.py beside it.

    with Fleet("fleet") as fleet:
        print(fleet.mission('go_to({ place: "dock" });', id="order-17"))

Methods block, and any thread may call them. docs/guides/fleet.md says how a robot is chosen, and why a
mission never starts twice.
"""

import copy
import hashlib
import json
import math
import os
import queue
import threading
import time
import traceback
import uuid
from concurrent.futures import TimeoutError as FutureTimeout
from contextlib import suppress
from functools import partial
from pathlib import Path

from interlock_client import Client, Refusal

TICK_SECONDS = 0.25
STOP_AGAIN_SECONDS = 1
# An answer that took longer proves nothing, because an operator may have released the stop since.
FRESH_ANSWER_SECONDS = 3
# A link that fails silently takes 20 s to show, so an offer is not left unanswered that long.
ANSWER_SECONDS = 5
LOW_BATTERY = 0.2  # below this, a robot gets a mission only if no other can take it
MOST_HELD = 8  # further missions wait in the client, so that one which dies leaves few offers behind
# A robot that says one of these may take the mission a little later.
PASSING = {"interrupted", "timeout", "conflict", "rate_limited", "device_busy"}
PASSING |= {"sensor_fault", "not_localized", "low_battery", "unhealthy"}
PAUSE_SECONDS = [1, 2, 4, 8]  # after each such answer; after the last, the robot is not asked again


def failure(outcome, code, reason):
    return {"outcome": outcome, "code": code, "reason": reason}


class Member:
    """One robot of a fleet."""

    def __init__(self, name, client=None, fault=None):
        self.name, self.client, self.fault = name, client, fault
        self.held = 0  # how many of this fleet client's missions it holds

    @property
    def state(self):
        return (self.client and self.client.state) or {}

    @property
    def is_online(self):
        return bool(self.state.get("online")) and self.client.connected

    @property
    def is_gone(self):
        """Its file is bad or revoked, or the fleet is closed."""
        return not self.client or self.client.closed

    @property
    def why_offline(self):
        return self.fault or self.client.why_offline

    @property
    def load(self):
        """Its number of jobs. The robot's own count lags, so what this client has sent is counted too."""
        return max(self.held, self.state.get("jobs", 0))

    @property
    def battery(self):
        """A robot that reports none is taken to be full."""
        battery = self.state.get("battery")
        return 1 if battery is None else battery

    @property
    def is_fit(self):
        state = self.state
        return not state.get("stopped") and not state.get("charging") and self.battery >= LOW_BATTERY

    def status(self):
        known = {"state": self.state} if self.state else {}
        if self.is_online:
            return {"robot": self.name, "online": True, **known}
        return {"robot": self.name, "online": False, "reason": self.why_offline, **known}


def best_of(members):
    """The fit before the unfit, then the shortest queue, then the fullest battery."""
    return min(members, key=lambda one: (not one.is_fit, one.load, -one.battery), default=None)


class Candidates:
    """The robots that may still take one mission. An urgent one is offered even to a robot that holds many."""

    def __init__(self, members, is_urgent):
        self.members, self.is_urgent = members, is_urgent
        self.refusals, self.until = {}, {}
        self.left = set()  # those whose queue it has left; going back could go on for ever

    def willing(self):
        return [one for one in self.members if one.is_online and self.until.get(one, 0) <= time.monotonic()]

    def is_exhausted(self):
        return all(one.is_gone or self.until.get(one) == math.inf for one in self.members)

    def best(self):
        return best_of(one for one in self.willing() if self.is_urgent or one.held < MOST_HELD)

    def idle_instead_of(self, busy):
        self.left.add(busy)
        return best_of(one for one in self.willing() if one.is_fit and one.load == 0 and one not in self.left)

    def note_refusal(self, member, final):
        earlier = self.refusals.setdefault(member, [])
        may_pass = final["code"] in PASSING and len(earlier) < len(PAUSE_SECONDS)
        self.until[member] = time.monotonic() + (PAUSE_SECONDS[len(earlier)] if may_pass else math.inf)
        earlier.append(final)

    def refusal(self):
        """Each robot's reason, under their code if they all gave the same."""
        robots_by_reason, codes = {}, set()
        for one in self.members:
            last = self.refusals.get(one, [failure("refused", "unavailable", one.why_offline)])[-1]
            codes.add(last["code"])
            robots_by_reason.setdefault(last["reason"], []).append(one.name)
        reasons = ". ".join(f"{', '.join(robots)}: {reason}" for reason, robots in robots_by_reason.items())
        return failure("refused", codes.pop() if len(codes) == 1 else "unavailable", f"no robot takes it. {reasons}")


class Journal:
    """The claims of one mission, a file for each. The typed client reads and writes the same files."""

    def __init__(self, folder, id):
        self.folder, self.stem, self.count = folder, hashlib.sha256(id.encode()).hexdigest(), 0

    def last(self):
        """The claim that was given last, by any process."""
        last = None
        while claim := self._read():
            last = claim
        return last

    def add(self, claim):
        """Records the next claim, unless another process was first. Returns the one that is on record."""
        temporary = self.folder / f"{uuid.uuid4()}.tmp"
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            temporary.write_text(json.dumps(claim))
            sync(temporary)
            # A link appears whole or not at all, and only one process can make it.
            with suppress(FileExistsError):
                os.link(temporary, self._next_file())
        finally:
            temporary.unlink(missing_ok=True)
        sync(self.folder)
        sync(self.folder.parent)
        return self._read()

    def _next_file(self):
        return self.folder / f"{self.stem}.{self.count + 1}"

    def _read(self):
        file = self._next_file()
        try:
            content = json.loads(file.read_bytes())
            claim = {field: content[field] for field in ("robot", "request", "mission")}
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError):
            raise Refusal("unavailable", f"{file} is damaged, so the mission may have started") from None
        self.count += 1
        return claim


def sync(path):
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


class Offer:
    """One mission at one robot. Under the `request` id of an earlier offer, it gets that one's answers."""

    def __init__(self, member, body, fields, changes, report, request=None):
        self.member, self.changes, self.report = member, changes, report
        self.request, self.sent_at = request or str(uuid.uuid4()), time.monotonic()
        self.draft = self.final = self.claim_id = None
        self.was_shown, self.may_have_claim = False, bool(request)
        member.held += 1
        self.answer, self.withdraw = member.client.begin(body, self._hear, id=self.request, **fields)
        self.answer.add_done_callback(self._end)

    def claim(self):
        """Sends the claim. Its answer is ignored, because the offer's final says whether it started."""
        self.may_have_claim = True
        self.member.client.begin({"claim": self.claim_id})

    def _hear(self, draft):
        with self.changes:
            self.draft = draft
            self.was_shown |= draft["outcome"] == "awaiting_approval"
            if "claimWithin" in draft:
                self.claim_id = draft["id"]
            self.report({**draft, "robot": self.member.name})
            self.changes.notify_all()

    def _end(self, answer):
        error = answer.exception()
        with self.changes:
            if error:
                code, reason = getattr(error, "code", "internal_error"), getattr(error, "reason", str(error))
                self.final = failure("failed", code, reason)
            else:
                self.final = answer.result()
            self.member.held -= 1
            self.changes.notify_all()


class Dispatch:
    """Takes one mission to its final, with the fleet's lock held except while it waits.

    A robot starts it only on a claim, and a second claim is given only after the holder of the first
    has said that it never started.
    """

    def __init__(self, members, changes, candidates, journal, content, patience, timeout, report):
        self.members, self.changes, self.candidates, self.journal = members, changes, candidates, journal
        self.content, self.patience, self.report = content, patience, report
        self.deadline = math.inf if timeout is None else time.monotonic() + timeout
        self.offer, self.is_stopped, self.closed = None, False, None

    def run(self):
        try:
            claim = self.journal and self._unlocked(self.journal.last)
            while True:
                if not claim:
                    refusal = self._find_taker()
                    if refusal:
                        return {**refusal, "started": False}
                    claim = self._give_claim(self.offer)
                final = self._follow(**claim)
                if final:
                    return {**final, "robot": claim["robot"]}
                claim = None
        finally:
            if self.offer and not self.closed:
                self.offer.withdraw()

    def close(self, why):
        """A mission that may have started goes on."""
        self.closed = why
        if self.offer and not self.offer.may_have_claim:
            self.offer.withdraw()

    def _find_taker(self):
        """Returns once the offer lacks only its claim, or with why there will be none."""
        candidates, hopeful = self.candidates, time.monotonic()
        while True:
            self._require_wanted()
            if self.is_stopped:
                return failure("cancelled", "stopped", "the fleet was stopped")
            offer = self.offer
            if offer and offer.final:
                if self._ends_mission(offer):
                    return {**offer.final, "robot": offer.member.name}
            elif offer and offer.claim_id and offer.member.is_online:
                return None
            elif offer:
                self._reconsider(offer)
            if not self.offer:
                self._offer_to(candidates.best())
            if self.offer or candidates.willing():
                hopeful = time.monotonic()
            elif candidates.is_exhausted() or time.monotonic() - hopeful >= self.patience:
                return candidates.refusal()
            self._wait(self.offer)

    def _reconsider(self, offer):
        """Moves the offer elsewhere if that is better. With no claim it cannot start, so this is safe."""
        if not offer.member.is_online:
            self._offer_to(None)
        elif not offer.draft and time.monotonic() - offer.sent_at >= ANSWER_SECONDS:
            self.candidates.note_refusal(offer.member, failure("refused", "timeout", "it does not answer"))
            self._offer_to(None)
        elif offer.draft and offer.draft["outcome"] == "queued" and not offer.was_shown:
            idle = self.candidates.idle_instead_of(offer.member)
            if idle:
                self._offer_to(idle)

    def _give_claim(self, offer):
        claim = {"robot": offer.member.name, "request": offer.request, "mission": offer.claim_id}
        if self.journal:
            claim = self._unlocked(partial(self.journal.add, claim))
        if claim["request"] == offer.request and not self.is_stopped and not self.closed:
            offer.claim()
        return claim

    def _follow(self, robot, request, mission):
        """Waits for the holder of the claim, however long. Returns None if another robot may be asked."""
        self._require_wanted()
        if not self.offer or self.offer.request != request:
            # The claim is an earlier run's. This run never gives it, and only asks what came of it.
            holder = next((one for one in self.members if one.name == robot and not one.is_gone), None)
            if not holder:
                return failure("failed", "expired", f"{robot}, which may have started it, is not in the fleet")
            self._offer_to(holder, request)
        offer, was_online = self.offer, True
        while not offer.final:
            is_online = offer.member.is_online
            if was_online and not is_online:
                self.report({"robot": robot, "outcome": "lost"})
            was_online = is_online
            self._wait(offer)
            self._require_wanted()
        if offer.final.get("started") is not False:
            return offer.final
        # A robot that has forgotten the request takes it for a new offer, under a new id.
        if offer.final.get("mission") != mission:
            return failure("failed", "expired", f"{robot} no longer knows whether it started")
        return offer.final if self._ends_mission(offer) else None

    def _ends_mission(self, offer):
        """Handles an offer that never started. If a person turned it down, no other robot is asked."""
        outcome, code, self.offer = offer.final["outcome"], offer.final["code"], None
        self.candidates.note_refusal(offer.member, offer.final)
        return outcome == "cancelled" or code == "denied" or (offer.was_shown and code == "expired")

    def _offer_to(self, member, earlier_request=None):
        """Withdraws the present offer, so there is never more than one."""
        if self.offer:
            self.offer.withdraw()
        if member and not earlier_request:
            self.report({"robot": member.name, "outcome": "offered"})
        self.offer = member and Offer(member, *self.content, self.changes, self.report, earlier_request)

    def _wait(self, offer):
        if not (offer and offer.final):
            self.changes.wait(TICK_SECONDS)

    def _unlocked(self, work):
        """Releases the fleet's lock during disk I/O, so that a slow disk cannot delay a stop."""
        self.changes.release()
        try:
            return work()
        finally:
            self.changes.acquire()

    def _require_wanted(self):
        if self.closed:
            raise self.closed
        if time.monotonic() >= self.deadline:
            raise FutureTimeout()


class Fleet:
    """Takes a folder with one connection file for each robot, or a list of such files.

    It waits `timeout` seconds for all robots; those that have not answered join when they do.
    `journal` is the folder for the claims of missions that have an id, by default `claims` in the
    fleet's. `on_message` gets a message and the client of its robot.
    """

    def __init__(self, source, via=None, session=None, on_message=None, timeout=3, journal=None):
        is_folder = isinstance(source, (str, os.PathLike))
        files = files_in(Path(source)) if is_folder else [Path(file) for file in source]
        if not files:
            raise Refusal("not_found", f"{source if is_folder else 'the list'} has no connection file")
        journal = journal or (Path(source) / "claims" if is_folder else None)
        self._journal = journal and Path(journal).resolve()
        self._changes, self._dispatches, self._closed = threading.Condition(), {}, None
        self._members, self._on_message = [], on_message
        # The caller's callbacks run on a thread of their own, so that they cannot hold up the fleet.
        self._callbacks = queue.SimpleQueue()
        self._callback_thread = threading.Thread(target=self._run_callbacks, daemon=True)
        self._callback_thread.start()
        for file in files:
            self._add(file, via=via, session=session)
        self._until(lambda: all(one.is_online or one.is_gone for one in self._members), timeout)

    def status(self):
        return [member.status() for member in self._members]

    def robot(self, name):
        """One robot's own client, for all that is not a mission for the fleet."""
        member = self._member(name)
        if not member.client:
            raise Refusal("invalid_args", member.fault)
        return member.client

    def mission(self, mission, inputs=None, priority=None, id=None, robots=None, patience=30,
                on_progress=None, timeout=None):
        """Gives the mission to the robot that suits it, and returns its final, whatever that is.

        Under one `id` it starts at most once, however often it is asked for. A timeout or Ctrl-C cancels it.
        """
        if robots is not None and not robots:
            raise Refusal("invalid_args", "robots: it names none")
        allowed = [self._member(name) for name in robots] if robots else self._members
        # A copy, since each offer of one mission must say the same.
        body = copy.deepcopy({"mission": mission, "inputs": inputs or {}, "offer": True})
        content = body, {"priority": priority} if priority else {}
        candidates, journal = Candidates(allowed, priority == "high"), self._journal_of(id)
        report = partial(self._call_back, on_progress)
        dispatch = Dispatch(self._members, self._changes, candidates, journal, content, patience, timeout, report)
        key = id or dispatch
        with self._changes:
            if self._closed:
                raise self._closed
            if key in self._dispatches:
                raise Refusal("conflict", f'"{id}" is under way already')
            self._dispatches[key] = dispatch
            try:
                return dispatch.run()
            finally:
                del self._dispatches[key]

    def stop(self, timeout=2, on_confirmed=None):
        """Stops every robot. Those that have not confirmed are tried until they do, or until `close`."""
        confirmed, sent_at = set(), {}

        def hear(member, stale_at, answer):
            if time.monotonic() > stale_at:
                return
            with self._changes:
                if not answer.exception() and answer.result()["outcome"] == "succeeded" and member not in confirmed:
                    confirmed.add(member)
                    self._call_back(on_confirmed, member.name)
                    self._changes.notify_all()

        def send(member):
            sent_at[member] = time.monotonic()
            answer, _ = member.client.begin({"tool": "stop"}, session=member.client.session or "none")
            answer.add_done_callback(partial(hear, member, sent_at[member] + FRESH_ANSWER_SECONDS))

        def left():
            return [one for one in self._members if one not in confirmed and not one.is_gone]

        def keep_stopping():
            """The client sends the first stop whenever it connects. Later ones make up for a lost or late answer."""
            with self._changes:
                while members := left():
                    for member in members:
                        if member.is_online and time.monotonic() - sent_at[member] >= STOP_AGAIN_SECONDS:
                            send(member)
                    self._changes.wait(TICK_SECONDS)

        with self._changes:
            for member in left():
                send(member)
            for dispatch in self._dispatches.values():
                dispatch.is_stopped = True
            self._changes.notify_all()
            threading.Thread(target=keep_stopping, daemon=True).start()
            self._until(lambda: not left(), timeout)
            others = [one for one in self._members if one not in confirmed]
            return {
                "confirmed": [one.name for one in self._members if one in confirmed],
                "unconfirmed": [{"robot": one.name, "reason": one.why_offline} for one in others],
            }

    def close(self):
        """Every `mission` that still waits raises. One that has started goes on."""
        with self._changes:
            self._closed = self._closed or Refusal("unavailable", "the client is closed")
            for dispatch in self._dispatches.values():
                dispatch.close(self._closed)
            self._changes.notify_all()
        for member in self._members:
            if member.client:
                member.client.close()
        self._callbacks.put(None)
        if threading.current_thread() is not self._callback_thread:
            self._callback_thread.join(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _add(self, file, **options):
        made = threading.Event()

        def on_message(message):
            made.wait()
            self._on_message(message, client)

        try:
            client = Client(file, on_message=self._on_message and on_message, on_change=self._notify, wait=False, **options)
            made.set()
            member = Member(client.robot, client)
        except (Refusal, OSError) as error:
            # One bad file must not keep a stop from the other robots.
            member = Member(file.name, fault=getattr(error, "reason", str(error)))
        # Two robots that share an id are a mistake, but a stop must reach both.
        if any(one.name == member.name for one in self._members):
            member.name += f" (file {len(self._members) + 1})"
        self._members.append(member)

    def _member(self, name):
        for member in self._members:
            if member.name == name:
                return member
        raise Refusal("not_found", f'there is no robot "{name}" in the fleet')

    def _journal_of(self, id):
        if id is None:
            return None
        # An unset variable would otherwise make all jobs one.
        if not isinstance(id, str) or not id:
            raise Refusal("invalid_args", "id: expected a text")
        if not self._journal:
            raise Refusal("invalid_args", "a mission with an id needs the fleet's journal folder")
        return Journal(self._journal, id)

    def _notify(self):
        with self._changes:
            self._changes.notify_all()

    def _until(self, holds, seconds):
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        with self._changes:
            while not holds() and time.monotonic() < deadline:
                self._changes.wait(TICK_SECONDS)

    def _call_back(self, callback, value):
        if callback:
            self._callbacks.put(partial(callback, value))

    def _run_callbacks(self):
        while call := self._callbacks.get():
            try:
                call()
            except Exception:
                traceback.print_exc()


def files_in(folder):
    try:
        return sorted(file for file in folder.iterdir() if file.suffix == ".json" and file.name[0] != ".")
    except OSError as error:
        raise Refusal("not_found", f"{folder} is no folder that can be read ({error.strerror})") from None
