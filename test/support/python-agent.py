"""Lets a test work examples/interlock_client.py: a JSON line in for each call, one out for each event."""

import json
import sys
import threading
import traceback

from interlock_client import Client, Keyring, decode_frame, encode_frame
from interlock_fleet import Fleet
from nacl.signing import SigningKey, VerifyKey

printing = threading.Lock()


def say(**event):
    with printing:
        print(json.dumps(event), flush=True)


class Quiet(Exception):
    """A handler's failure that the test expects, and that is not printed."""


print_exc = traceback.print_exc
traceback.print_exc = lambda: isinstance(sys.exc_info()[1], Quiet) or print_exc()


class Agent:
    def connect(self, path, handler="hear", **options):
        self.connected = threading.Event()
        self.client = Client(path, on_message=handler and getattr(self, handler), **options)
        self.connected.set()

    def connect_fleet(self, source, **options):
        self.client = Fleet(source, **options)

    def fleet_mission(self, **options):
        return self.client.mission(on_progress=lambda body: say(heard=body), **options)

    def fleet_stop(self, **options):
        return self.client.stop(on_confirmed=lambda robot: say(heard={"confirmed": robot}), **options)

    def hear(self, message):
        say(heard=message)

    def hang(self, message):
        say(heard=message)
        if message["body"] == "hang":
            threading.Event().wait()

    def fail(self, message):
        say(heard=message)
        if message["body"] == "fail":
            raise Quiet()

    def serve(self, message):
        self.connected.wait()
        self.client.reply(message, self.client.call(**message["body"]))

    def request(self, **fields):
        return self.client.request(on_progress=lambda body: say(progress=body), **fields)

    def attachment_hex(self, which):
        return self.client.attachment(which).hex()

    def state(self):
        return self.client.state

    def encode(self, topic, seed, header, parts):
        parts = [bytes.fromhex(part) for part in parts]
        return encode_frame(topic, SigningKey(bytes.fromhex(seed)), header, parts).hex()

    def decode(self, topic, key, frame, own, table):
        decoded = decode_frame(topic, VerifyKey(bytes.fromhex(key)), bytes.fromhex(frame))
        return decoded and [Keyring(own, table).open(part) for part in decoded[1]]

    def __getattr__(self, name):
        return getattr(self.client, name)


def answer(call):
    try:
        say(call=call["call"], value=getattr(agent, call["method"])(**call["args"]))
    except Exception as error:
        code = getattr(error, "code", type(error).__name__)
        say(call=call["call"], error={"code": code, "message": str(error)})


agent = Agent()
for line in sys.stdin:
    threading.Thread(target=answer, args=[json.loads(line)], daemon=True).start()
