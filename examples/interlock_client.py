"""An Interlock agent in one file: pip install "paho-mqtt>=2" PyNaCl

    with Client("ada.interlock.json", on_message=print) as robot:
        print(robot.call("observe"))

It takes the file that `interlock agent invite` writes, connects directly or through the site's
broker, and reconnects by itself. Methods block, and any thread may call them, a handler too.
docs/reference/protocol.md describes the protocol.
"""

import base64
import json
import os
import queue
import socket
import ssl
import threading
import time
import traceback
import uuid
from concurrent.futures import Future
from concurrent.futures import TimeoutError as FutureTimeout
from contextvars import ContextVar
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import paho.mqtt.client as mqtt
from nacl.bindings import crypto_aead_chacha20poly1305_ietf_decrypt as decrypt
from nacl.bindings import crypto_aead_chacha20poly1305_ietf_encrypt as encrypt
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox
from nacl.signing import SigningKey, VerifyKey

MAX_ENVELOPE_BYTES = 256 * 1024
REMEMBERED = 10_000
BEAT_SECONDS = 1
STALE_MS = 20_000
CONTENT_AT = 4 + 24 + 48  # a key's number, a nonce, and the secretbox of a one-time key
ZERO_NONCE = bytes(12)
ONLINE = b'{"online":true}'
MAX_HANDLED = 256  # numbers in one frame's header
# Messages whose handler raised stay with the gateway. Past this much the oldest are given up, so
# that they cannot take all of the connection's room for mail.
MOST_FAILED, MOST_FAILED_BYTES = 64, 1024 * 1024
LAST_HANDLER_SECONDS = 0.25  # how long `close` waits for a handler that is about to return

# The client and the message whose handler is running.
handling = ContextVar("handling", default=(None, None))


class Refusal(Exception):
    def __init__(self, code, reason):
        super().__init__(f"{code}: {reason}")
        self.code, self.reason = code, reason


def encode(value):
    return json.dumps(value, separators=(",", ":"), allow_nan=False, ensure_ascii=False).encode()


def key_of(message):
    return message["from"], message["id"], message.get("version", 1)


def remember(recent, key):
    recent[key] = None
    if len(recent) > REMEMBERED:
        del recent[next(iter(recent))]


def encode_frame(topic, signing_key, header, parts=()):
    content = encode({**header, "parts": [len(part) for part in parts]}) + b"\n" + b"".join(parts)
    return signing_key.sign(topic.encode() + b"\n" + content).signature + content


def decode_frame(topic, verify_key, frame):
    """Returns the header and the sealed parts, or None unless the key signed it for this topic."""
    try:
        verify_key.verify(topic.encode() + b"\n" + frame[64:], frame[:64])
    except (CryptoError, ValueError):
        return None
    line, rest = frame[64:].split(b"\n", 1)
    header, parts, at = json.loads(line), [], 0
    for length in header["parts"]:
        parts.append(rest[at : at + length])
        at += length
    return header, parts


class Keyring:
    """The agent's own key, number 0, and its key for each session."""

    def __init__(self, own, table=()):
        keys = {0: own, **{entry["id"]: entry["key"] for entry in table}}
        self.boxes = {number: SecretBox(bytes.fromhex(key)) for number, key in keys.items()}
        self.numbers = {entry["session"]: entry["id"] for entry in table}

    def seal(self, session, plain):
        number, one_time = self.numbers.get(session, 0), os.urandom(32)
        box = self.boxes[number].encrypt(one_time)
        return number.to_bytes(4, "big") + box + encrypt(plain, None, ZERO_NONCE, one_time)

    def open(self, part):
        one_time = self.boxes[int.from_bytes(part[:4], "big")].decrypt(part[4:CONTENT_AT])
        return json.loads(decrypt(part[CONTENT_AT:], None, ZERO_NONCE, one_time))


def dial(access, username, **callbacks):
    """One connection. paho's own reconnect would resend before subscribing, and miss refusals."""
    url = urlsplit(access["url"])
    link = mqtt.Client(
        mqtt.CallbackAPIVersion.VERSION2, uuid.uuid4().hex, reconnect_on_failure=False, manual_ack=True
    )
    link.username_pw_set(username, access.get("password"))
    link.max_inflight_messages_set(0)
    if url.scheme == "mqtts":
        link.tls_set_context(ssl.create_default_context(cadata=access.get("ca")))
    for name, callback in callbacks.items():
        setattr(link, name, callback)
    link.connect(url.hostname, url.port or (8883 if url.scheme == "mqtts" else 1883), keepalive=10)
    link.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    link.loop_start()
    return link


class Direct:
    """Plain envelopes, to the gateway's own broker."""

    def __init__(self, client, file):
        self.client, self.access, self.username = client, file["direct"], file["agent"]
        base = f"interlock/v1/{file['robot']}"
        self.out, self.state = f"{base}/agents/{file['agent']}/out", f"{base}/state"
        self.topics = [(f"{base}/agents/{file['agent']}/in", 1), (self.state, 0)]
        self.unacknowledged = {}

    def subscribed(self):
        self.client._up()

    def send(self, letter):
        self.unacknowledged[self.client._mqtt.publish(self.out, letter["payload"], 1).mid] = letter

    def published(self, mid):
        if mid in self.unacknowledged:
            self.client._stored(self.unacknowledged.pop(mid))

    def receive(self, packet):
        content, link = json.loads(packet.payload), self.client._mqtt
        message = {"state": content} if packet.topic == self.state else content
        self.client._receive(message, lambda: link.ack(packet.mid, packet.qos))

    def drop(self):
        self.unacknowledged.clear()

    def beat(self):
        pass

    def close(self):
        pass


class Upstream:
    """Signed and sealed frames, through the site's broker."""

    def __init__(self, client, file):
        if "upstream" not in file:
            raise Refusal("invalid_args", "the connection file names no upstream broker")
        self.client, self.access = client, file["upstream"]
        self.username = self.access.get("username")
        base = f"interlock/v1/{file['robot']}/agents/{file['agent']}"
        self.up, self.down = f"{base}/up", f"{base}/down"
        self.presence = f"interlock/v1/{file['robot']}/presence"
        self.topics = [(self.down, 0), (self.presence, 0)]
        self.signing_key = SigningKey(bytes.fromhex(self.access["signingKey"]))
        self.public_key = bytes(self.signing_key.verify_key).hex()
        self.robot_key = VerifyKey(bytes.fromhex(self.access["robotKey"]))
        self.process, self.nonce, self.link = uuid.uuid4().hex, uuid.uuid4().hex, None

    def subscribed(self):
        self.publish(kind="hello", nonce=self.nonce, client=self.process, key=self.public_key)

    def send(self, letter):
        self.send_data([self.keyring.seal(letter["session"], letter["payload"])])
        self.unacknowledged.append((self.sent, letter))

    def published(self, mid):
        pass

    def receive(self, packet):
        if packet.topic == self.presence:
            return packet.retain or packet.payload == ONLINE or self.drop()
        frame = not packet.retain and decode_frame(self.down, self.robot_key, packet.payload)
        if not frame:
            return
        header, parts = frame
        kind = header["kind"]
        if kind == "welcome" and header["nonce"] == self.nonce:
            self.open(header["link"], parts[0])
        elif kind == "refused" and (header["nonce"], header["key"]) == (self.nonce, self.public_key):
            raise Refusal("not_permitted", "this file was revoked or replaced")
        elif kind == "reset" and header["link"] == self.link:
            self.drop()
        elif kind == "data" and header["link"] == self.link and header["seq"] > self.received:
            self.take(header, parts)

    def open(self, link, keys):
        own = self.access["sealingKey"]
        self.keyring = Keyring(own, Keyring(own).open(keys))
        self.link, self.nonce, self.began = link, uuid.uuid4().hex, time.monotonic()
        self.sent = self.received = self.peer_tick = self.peer_echo = self.envelopes = 0
        self.unacknowledged, self.handled = [], []
        self.send_data()
        self.client._up()

    def take(self, header, parts):
        if header["seq"] != self.received + 1 or self.age() - header["echo"] > STALE_MS:
            return self.drop()
        self.received, self.peer_tick, self.peer_echo = header["seq"], header["tick"], header["echo"]
        for part in parts:
            message = self.keyring.open(part)
            self.envelopes += "state" not in message
            self.client._receive(message, partial(self.report, self.link, self.envelopes))
        while self.unacknowledged and self.unacknowledged[0][0] <= header["ack"]:
            self.client._stored(self.unacknowledged.pop(0)[1])
        if parts:
            self.send_data()

    def report(self, link, number):
        """Notes an envelope as handled. Those that finish together share a frame."""
        if link == self.link:
            self.handled.append(number)
            self.client._work.put(self.flush)

    def flush(self):
        while self.link and self.handled:
            self.send_data()

    def beat(self):
        if self.link and self.age() - self.peer_echo > STALE_MS:
            self.drop()
        if self.link:
            self.send_data()
        else:
            self.subscribed()

    def drop(self):
        self.link, self.client.connected = None, False

    def close(self):
        self.flush()
        if self.link:
            self.publish(kind="reset", link=self.link)

    def age(self):
        return int((time.monotonic() - self.began) * 1000)

    def send_data(self, parts=()):
        self.sent += 1
        counts = dict(seq=self.sent, ack=self.received, tick=self.age(), echo=self.peer_tick)
        handled, self.handled = self.handled[:MAX_HANDLED], self.handled[MAX_HANDLED:]
        self.publish(parts, kind="data", link=self.link, handled=handled, **counts)

    def publish(self, parts=(), **header):
        self.client._mqtt.publish(self.up, encode_frame(self.up, self.signing_key, header, parts))


class Client:
    """One agent's connection to one robot. `on_message` gets each message once, in order.

    The gateway keeps a message until `on_message` has returned. Whatever the handler sends joins the
    message's task, and so has only the rights that it shares with those who asked.

    With `wait=False` it returns before the robot has answered. `on_change` is called when `state` or
    `connected` may have changed, and must not block.
    """

    def __init__(self, path, via=None, session=None, on_message=None, timeout=10, wait=True, on_change=None):
        try:
            file = json.loads(Path(path).read_bytes())
            self.id, self.robot = file["agent"], file["robot"]
            self._route = {"direct": Direct, "upstream": Upstream}[via or file["via"]](self, file)
        except (ValueError, KeyError, TypeError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise Refusal("invalid_args", f"{path} is not a connection file ({cause})") from None
        self.session = session or file.get("session")
        self.on_message, self.state, self.connected = on_message, None, False
        self._on_change = on_change or (lambda: None)
        self._mqtt, self._ended, self._cause = None, None, "it does not answer"
        self._letters, self._waiters, self._seen, self._asked = {}, {}, {}, {}
        # How to acknowledge each message that is not done with, and the size of each that failed.
        self._unfinished, self._failed = {}, {}
        # One thread owns all of the above. Callers and paho give it work through this queue.
        self._work, self._ready, self._ending = queue.SimpleQueue(), Future(), threading.Lock()
        self._handlers, self._in_handler, self._closing = queue.SimpleQueue(), threading.RLock(), False
        threading.Thread(target=self._run_handlers, daemon=True).start()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        try:
            if wait:
                self._ready.result(timeout)
        except FutureTimeout:
            self.close()
            raise Refusal("unavailable", f"cannot reach {self.robot}: {self._cause}") from None

    @property
    def closed(self):
        return self._ended is not None

    @property
    def why_offline(self):
        return getattr(self._ended, "reason", str(self._ended)) if self._ended else self._cause

    def send(self, to, body, timeout=None, **fields):
        """Returns its id once the gateway has stored it. `fields` are the envelope's."""
        return self._post(to, body, fields, timeout)

    def reply(self, message, body, **fields):
        kind = "tool.result" if message["type"] in ("goal", "tool.request") else "message"
        about = {"session": message["session"], "replyTo": message["id"], "type": kind}
        return self.send(message["from"], body, **{**about, **fields})

    def request(self, to, body, timeout=None, on_progress=None, queue=False, **fields):
        """Returns the body of the final answer. A timeout or Ctrl-C cancels the request.

        With `queue`, it waits its turn for a busy robot, where the answer would be `device_busy`.
        """
        body = {**body, "queue": True} if queue else body
        return self._post(to, body, fields, timeout, {"to": to, "on_progress": on_progress})

    def begin(self, body, on_progress=None, **fields):
        """Sends a tool request and does not wait. Returns a Future of its final, and a function that cancels it.

        `on_progress` must not block: it runs on the client's own thread, so that no handler holds it up.
        """
        waiter = {"to": "gateway", "on_progress": on_progress, "at_once": True}
        try:
            letter = self._submit("gateway", body, {"type": "tool.request", **fields}, waiter)
        except Refusal as why:
            refused = Future()
            refused.set_exception(why)
            return refused, lambda: None
        return letter["done"], lambda: self._work.put(partial(self._withdraw, letter))

    def call(self, tool, args=None, **options):
        return self.request("gateway", {"tool": tool, "args": args or {}}, type="tool.request", **options)

    def goal(self, body, **options):
        return self.request("capability:planning", body, type="goal", **options)

    def mission(self, mission, inputs=None, **options):
        """Runs a source, or {"name": ...}. The final has `result`, `calls` and its id in `mission`."""
        body = {"mission": mission, "inputs": inputs or {}}
        return self.request("gateway", body, type="tool.request", **options)

    def check_mission(self, mission, inputs=None, **options):
        """Returns its outline and limits, and runs nothing. A fault in the source raises Refusal."""
        return self._result_of("mission_check", {"mission": mission, "inputs": inputs or {}}, options)

    def mission_report(self, id, **options):
        return self._result_of("mission_report", {"id": id}, options)

    def attachment(self, which, **options):
        """The bytes of an attachment, given its id or a snapshot's result. Ask in its own session."""
        id, data = which if isinstance(which, str) else which["attachment"], b""
        while True:
            part = self._result_of("attachment_read", {"id": id, "offset": len(data)}, options)
            data += base64.b64decode(part["data"])
            if len(data) >= part["bytes"]:
                return data

    def stop(self):
        return self.call("stop", session=self.session or "none")

    def robots(self):
        """Every robot at the site's broker, as the broker tells it; directly, this one."""
        if isinstance(self._route, Direct):
            return [{"id": self.robot, "online": self.connected}]
        heard, online = queue.SimpleQueue(), {}
        link = dial(
            self._route.access,
            self._route.username,
            on_connect=lambda link, *_: link.subscribe("interlock/v1/+/presence"),
            on_subscribe=lambda *_: heard.put(None),
            on_message=lambda _link, _data, packet: heard.put(packet),
        )
        # MQTT does not mark the last retained message, so a pause is taken for the end.
        deadline, wait = time.monotonic() + 5, 5
        try:
            while time.monotonic() < deadline:
                packet, wait = heard.get(timeout=wait), 0.25
                if packet:
                    online[packet.topic.split("/")[2]] = packet.payload == ONLINE
        except queue.Empty:
            pass
        link.disconnect()
        return [{"id": robot, "online": online[robot]} for robot in sorted(online)]

    def close(self):
        """Mail whose handler has not finished stays with the gateway."""

        def end():
            raise Refusal("unavailable", "the client is closed")

        self._closing = True
        client, message = handling.get()
        if client is self:  # a handler that closes the client has dealt with its message
            self._work.put(partial(self._finish, key_of(message)))
        elif self._in_handler.acquire(timeout=LAST_HANDLER_SECONDS):
            self._in_handler.release()
        self._work.put(end)
        self._thread.join()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _letter(self, to, body, fields):
        now = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
        defaults = {"id": str(uuid.uuid4()), "session": self.session, "status": "final", "sentAt": now}
        envelope = {**defaults, "type": "message", **fields, "from": self.id, "to": to, "body": body}
        if not envelope["session"]:
            raise Refusal("invalid_args", "session: the connection file names none")
        letter = {"id": envelope["id"], "session": envelope["session"], "payload": encode(envelope)}
        if len(letter["payload"]) > MAX_ENVELOPE_BYTES:
            raise Refusal("invalid_envelope", f"larger than {MAX_ENVELOPE_BYTES} bytes")
        urgent = isinstance(body, dict) and body.get("tool") == "stop"
        return {**letter, "done": Future(), "waiter": None, "urgent": urgent}

    def _result_of(self, tool, args, options):
        answer = self.call(tool, args, **options)
        if answer["outcome"] != "succeeded":
            raise Refusal(answer["code"], answer["reason"])
        return answer["result"]

    def _submit(self, to, body, fields, waiter):
        client, message = handling.get()
        if client is self and "task" not in fields and "replyTo" not in fields:
            fields = {"task": message["task"], "session": message["session"], **fields}
        letter = {**self._letter(to, body, fields), "waiter": waiter}
        with self._ending:
            if self._ended:
                raise self._ended
            self._work.put(letter)
        return letter

    def _post(self, to, body, fields, timeout, waiter=None):
        letter = self._submit(to, body, fields, waiter)
        try:
            return letter["done"].result(timeout)
        except (FutureTimeout, KeyboardInterrupt):
            self._work.put(lambda: self._withdraw(letter))
            raise

    def _add(self, letter):
        if letter["id"] in self._letters or letter["id"] in self._waiters:
            return letter["done"].set_exception(Refusal("conflict", "that id is on its way already"))
        if letter["waiter"]:
            self._waiters[letter["id"]] = letter
            remember(self._asked, letter["id"])
        self._transmit(letter)

    def _withdraw(self, letter):
        if letter["done"].done():
            return
        letter["done"].set_exception(Refusal("cancelled", "it was withdrawn"))
        self._letters.pop(letter["id"], None)
        if self._waiters.pop(letter["id"], None):
            cancel = {"tool": "cancel", "args": {"request": letter["id"]}}
            fields = {"type": "tool.request", "session": letter["session"]}
            self._add({**self._letter("gateway", cancel, fields), "waiter": {"to": "gateway"}})

    def _transmit(self, letter):
        # Each attempt is a copy, so that the acknowledgement of a refused one counts for nothing.
        attempt = self._letters[letter["id"]] = {**letter, "turned_away": False}
        if self.connected:
            self._route.send(attempt)

    def _up(self):
        self.connected = True
        # A stop goes ahead of everything that waited for the connection.
        for letter in sorted(self._letters.values(), key=lambda letter: not letter["urgent"]):
            self._transmit(letter)
        self._on_change()

    def _stored(self, attempt):
        if self._letters.get(attempt["id"]) is attempt and not attempt["turned_away"]:
            del self._letters[attempt["id"]]
            if not attempt["waiter"]:
                attempt["done"].set_result(attempt["id"])

    def _receive(self, message, acknowledge):
        if "state" in message:
            self.state = message["state"]
            self._on_change()
            return self._ready.done() or self._ready.set_result(None)
        key = key_of(message)
        if key in self._unfinished:
            self._unfinished[key] = acknowledge
        elif self._take_answer(message, key not in self._seen) or key in self._seen:
            remember(self._seen, key)
            acknowledge()
        elif self.on_message:
            remember(self._seen, key)
            self._unfinished[key] = acknowledge
            self._handlers.put(partial(self._handle, message))
        elif message.get("replyTo") in self._asked:
            acknowledge()  # with no handler, only late answers to its own requests are discarded

    def _take_answer(self, message, is_new):
        """True if it is for a request that waits, or refuses a message that is on its way."""
        about, sender, body = message.get("replyTo"), message["from"], message["body"]
        is_error = (sender, message["type"]) == ("gateway", "error")
        letter, request = self._letters.get(about), self._waiters.get(about)
        asked = request["waiter"]["to"] if request else ""
        if is_error and letter and body["code"] == "rate_limited":
            letter["turned_away"] = True
        elif request and (sender == "gateway" or asked in (sender, "*") or asked.startswith("capability:")):
            if message["status"] == "final":
                self._letters.pop(about, None)
                self._waiters.pop(about)["done"].set_result(body)
            elif is_new and request["waiter"].get("on_progress"):
                tell = partial(request["waiter"]["on_progress"], body)
                tell() if request["waiter"].get("at_once") else self._handlers.put(tell)
        elif is_error and letter and is_new:
            self._letters.pop(about)["done"].set_exception(Refusal(body["code"], body["reason"]))
        else:
            return False
        return True

    def _finish(self, key):
        if key in self._unfinished:
            self._unfinished.pop(key)()

    def _fail(self, key, size):
        self._failed[key] = size
        while len(self._failed) > MOST_FAILED or sum(self._failed.values()) > MOST_FAILED_BYTES:
            oldest = next(iter(self._failed))
            del self._failed[oldest]
            self._finish(oldest)

    def _run_handlers(self):
        while call := self._handlers.get():
            with self._in_handler:
                if self._closing:
                    return
                try:
                    call()
                except Exception:
                    traceback.print_exc()

    def _handle(self, message):
        key, size = key_of(message), len(json.dumps(message))
        token = handling.set((self, message))
        try:
            self.on_message(message)
        except Exception:
            self._work.put(partial(self._fail, key, size))
            raise
        finally:
            handling.reset(token)
        self._work.put(partial(self._finish, key))

    def _dial(self):
        def on_own_thread(action):
            return lambda link, _data, *rest: self._work.put(lambda: link is self._mqtt and action(*rest))

        try:
            self._mqtt = dial(
                self._route.access,
                self._route.username,
                on_connect=on_own_thread(lambda _flags, reason, _: self._logged_in(reason)),
                on_subscribe=on_own_thread(lambda _mid, reasons, _: self._subscribed(reasons)),
                on_message=on_own_thread(self._route.receive),
                on_publish=on_own_thread(lambda mid, *_: self._route.published(mid)),
                on_disconnect=on_own_thread(lambda *_: self._lost()),
            )
        except OSError as error:
            unset = "this machine's clock is not set, so " if datetime.now().year < 2026 else ""
            self._cause = f"{unset}{error}"

    def _logged_in(self, reason):
        if not reason.is_failure:
            return self._mqtt.subscribe(self._route.topics)
        self._cause = f"{self._route.access['url']}: {reason}"
        if isinstance(self._route, Direct):
            raise Refusal("not_permitted", self._cause)

    def _subscribed(self, reasons):
        if not any(reason.is_failure for reason in reasons):
            return self._route.subscribed()
        self._cause = f"it refuses {self._route.topics[0][0]}; is that the robot's id?"
        self._mqtt.disconnect()

    def _lost(self):
        self._mqtt, self.connected = None, False
        self._route.drop()
        self._on_change()

    def _beat(self):
        if not self._mqtt:
            return self._dial()
        if self._mqtt.is_connected():
            self._route.beat()
        for letter in [letter for letter in self._letters.values() if letter["turned_away"]]:
            self._transmit(letter)

    def _run(self):
        next_beat = 0
        try:
            while True:
                if time.monotonic() >= next_beat:
                    self._beat()
                    next_beat = time.monotonic() + BEAT_SECONDS
                try:
                    work = self._work.get(timeout=max(0, next_beat - time.monotonic()))
                except queue.Empty:
                    continue
                work() if callable(work) else self._add(work)
        except Exception as error:
            self._end(error)

    def _end(self, error):
        with self._ending:
            self._ended, self.connected = error, False
        left = [*self._letters.values(), *self._waiters.values()]
        while not self._work.empty():
            left.append(self._work.get())
        for done in [self._ready, *(letter["done"] for letter in left if not callable(letter))]:
            if not done.done():
                done.set_exception(error)
        if self._mqtt:
            self._route.close()
            self._mqtt.disconnect()
            self._mqtt.loop_stop()
        self._closing = True
        self._handlers.put(None)
