"""Serves one device's feeds and outputs on a thread of its own, and reconnects after a fault."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from inspector.config.plant import Feed, Output
from inspector.domain.errors import InspectorError
from inspector.domain.readings import Value

_RETRY_S = 0.5
_CLOSE_TIMEOUT_S = 2.0


class DeviceError(InspectorError):
    """Says why a device failed. `retry_s` is longer where a quick retry could lock an account."""

    def __init__(self, why: str, retry_s: float = _RETRY_S) -> None:
        super().__init__(why)
        self.retry_s = retry_s


class Sink(Protocol):
    """Takes readings from any thread."""

    def put(self, values: Mapping[str, Value | None], source: str, max_age_s: float) -> None: ...
    def opened(self, source: str, reporting_delay_s: float = 0.0) -> None: ...
    def refuse(self, source: str) -> None: ...
    def lose(self, source: str) -> None: ...


Level = Callable[[Output], bool]  # It says whether an output's signal is on now.
# It opens the device, and serves it until `closing` is set. If it raises, it is called again.
Driver = Callable[["Connection"], None]


@dataclass
class Health:
    """Holds a device's state. Only its thread writes it. A fault is empty while all is well."""

    connected: bool = False
    fault: str = ""  # This fault is the connection's, so it affects every feed and output.
    feed_fault: str = ""
    output_fault: str = ""
    messages: int = 0
    noise: int = 0
    last_noise: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)  # These say why a reading is bad.


class Connection:
    """Runs a driver on a thread, which starts at once. Without a `level`, no output is written."""

    def __init__(
        self,
        feeds: list[Feed],
        outputs: list[Output],
        driver: Driver,
        sink: Sink,
        level: Level | None,
    ) -> None:
        self.feeds = feeds
        self.outputs = outputs
        self.address = (feeds or outputs)[0].address
        self.health = Health()
        self.closing = threading.Event()
        self.is_orderly_stop = False  # A crash must not take back a stop request.
        self._driver = driver
        self._sink = sink
        self._level = level
        self._written: dict[Output, bool] = {}
        self._thread = threading.Thread(target=self._run, name=self.address, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self.closing.set()
        self._thread.join(_CLOSE_TIMEOUT_S)

    def opened(self) -> None:
        """Notes that the device is connected. Every output is then written again."""
        self._written = {}
        self.health.connected = True
        self.health.fault = ""

    def start_feed(self, reporting_delay_s: float = 0.0) -> None:
        """Announces that readings will follow. A subscription may report a change this late."""
        self._sink.opened(self.address, reporting_delay_s)

    def put(self, values: Mapping[str, Value | None], max_age_s: float, fault: str = "") -> None:
        """Passes values on. `fault` is a fault of the feed that lasts although they came."""
        self.health.messages += 1
        self.health.feed_fault = fault
        self._sink.put(values, self.address, max_age_s)

    def refuse(self, why: str) -> None:
        """Counts a telegram that could not be read."""
        self.health.noise += 1
        self.health.last_noise = why
        self._sink.refuse(self.address)

    def changes(
        self, *, again: bool = False, release: bool = False
    ) -> Iterator[tuple[Output, bool]]:
        """Yields the outputs to write now, each with its level on the wire.

        `again` includes those that have not changed. `release` turns all off, at an orderly stop.
        """
        if self._level is None:
            return
        all_off = release and self.is_orderly_stop
        for output in self.outputs:
            is_on = not all_off and self._level(output)
            high = is_on != output.invert
            if again or self._written.get(output) != high:
                yield output, high
                self._written[output] = high

    def _run(self) -> None:
        while not self.closing.is_set():
            try:
                self._driver(self)
            except Exception as error:  # Whatever a device or its library does, it is tried again.
                self.health.connected = False
                self.health.fault = str(error) or type(error).__name__
                self._sink.lose(self.address)
                retry_s = error.retry_s if isinstance(error, DeviceError) else _RETRY_S
                self.closing.wait(retry_s)
