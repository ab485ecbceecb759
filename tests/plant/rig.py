"""Runs real devices on this machine. Each kind has the methods that the `device` fixture needs."""

import asyncio
import contextlib
import os
import select
import threading
import tty

from inspector.plant.opcua_server import Admission, serving
from tests.support import free_port


class Pty:
    """The device's end of a serial line. Its port is a link, as a USB adapter's stable name is."""

    kind = "serial"

    def __init__(self, folder):
        self.port = folder / "ttyDevice"
        self.received = b""
        self._values = {}
        self._sender = None
        self._master = None

    def plug_in(self):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port.symlink_to(os.ttyname(self._slave))
        self._unplugged = threading.Event()
        self._sender = threading.Thread(target=self._run)
        self._sender.start()

    def unplug(self):
        if self._master is not None:
            self._unplugged.set()
            self._sender.join()
            self.port.unlink()
            os.close(self._master)
            os.close(self._slave)
        self._master = None

    def feed(self, *names):
        return {"kind": "serial", "port": str(self.port)}

    def output(self, signal, **more):
        sends = {"send_on": f"{signal}=1\\n", "send_off": f"{signal}=0\\n"}
        return {**self.feed(), "signal": signal, **sends, **more}

    def set(self, **values):
        self._values = {**self._values, **values}

    def write(self, data):
        with contextlib.suppress(BlockingIOError):
            os.write(self._master, data)

    def level(self, signal):
        said = [word for word in self.received.decode().split() if word.startswith(signal)]
        return said[-1].endswith("1") if said else None

    def _run(self):
        while not self._unplugged.wait(0.05):
            if self._values:
                self.write(",".join(f"{k}={v}" for k, v in self._values.items()).encode() + b"\r\n")
            while select.select([self._master], [], [], 0)[0]:
                self.received += os.read(self._master, 4096)


class Plc:
    kind = "opcua"
    SIGNALS = ("horn", "stop", "reject", "heartbeat")

    def __init__(self, folder=None, identity=None, admission=None):
        self.url = f"opc.tcp://127.0.0.1:{free_port()}"
        self._security = identity, admission or Admission()
        self._values = {}
        self._levels = {}
        self._thread = None

    def plug_in(self):
        self._unplugged = threading.Event()
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run(ready)))
        self._thread.start()
        assert ready.wait(60)

    def unplug(self):
        if self._thread:
            self._unplugged.set()
            self._thread.join()
        self._thread = None
        self._levels = {}

    def feed(self, *names):
        return {**self._endpoint, "tags": {name: f"ns=2;s={name}" for name in names}}

    def output(self, signal, **more):
        return {**self._endpoint, "signal": signal, "node": f"ns=2;s={signal}", **more}

    def set(self, **values):
        self._values = {**self._values, **values}

    def level(self, signal):
        return self._levels.get(signal)

    @property
    def _endpoint(self):
        return {
            "kind": "opcua",
            "url": self.url,
            **({} if self._security[0] else {"security": "none"}),
        }

    async def _run(self, ready):
        numbers = dict.fromkeys(
            ["tension", "lubricant_flow", "dryer_temperature", "line_speed"], 0.0
        )
        examples = {**numbers, "coil_id": "", **dict.fromkeys(self.SIGNALS, False), "stop": 0}
        async with serving(self.url, examples, *self._security, self.SIGNALS) as tree:
            while not self._unplugged.is_set():
                await tree.show(self._values)
                self._levels = {name: bool(await tree.read(name)) for name in self.SIGNALS}
                ready.set()
                await asyncio.sleep(0.01)
