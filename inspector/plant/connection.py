"""One device's feeds and outputs, on a thread that waits for it and reconnects for ever."""

import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from inspector.config.plant import Feed, Output
from inspector.domain.errors import InspectorError
from inspector.domain.readings import Value

_RETRY_S = 0.5


class DeviceError(InspectorError):
    """`retry_s` is longer where trying again at once could lock an account."""

    def __init__(self, why: str, retry_s: float = _RETRY_S) -> None:
        super().__init__(why)
        self.retry_s = retry_s


class Sink(Protocol):
    """Takes readings from any thread."""

    def put(self, values: Mapping[str, Value | None], source: str, max_age_s: float) -> None: ...
    def opened(self, source: str, reporting_delay_s: float = 0.0) -> None: ...
    def refuse(self, source: str) -> None: ...
    def lose(self, source: str) -> None: ...


Level = Callable[[Output], bool]


@dataclass
class Health:
    """Written by the device's thread alone. A fault is empty while all is well."""

    connected: bool = False
    fault: str = ""  # Of the connection, and so of all that goes over it.
    feed_fault: str = ""
    output_fault: str = ""
    messages: int = 0
    noise: int = 0
    last_noise: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)  # Why a named value is bad.


class Connection:
    """Without a `level`, outputs are connected to but never written."""

    def __init__(
        self,
        feeds: list[Feed],
        outputs: list[Output],
        serve: Callable[["Connection"], None],
        sink: Sink,
        level: Level | None,
    ) -> None:
        self.feeds, self.outputs = feeds, outputs
        self.address = [*feeds, *outputs][0].address
        self.health = Health()
        self.closing = threading.Event()
        self.orderly = False  # A crash must not take back a stop request.
        self._serve, self._sink, self._level = serve, sink, level
        self._written: dict[Output, bool] = {}
        self._thread = threading.Thread(target=self._keep_up, name=self.address, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self.closing.set()
        self._thread.join(2.0)

    def opened(self) -> None:
        self._written = {}
        self.health.connected, self.health.fault = True, ""

    def start_feed(self, reporting_delay_s: float = 0.0) -> None:
        """Values will follow. A subscription says how soon it reports a change."""
        self._sink.opened(self.address, reporting_delay_s)

    def put(self, values: Mapping[str, Value | None], max_age_s: float, fault: str = "") -> None:
        """Passes values on. `fault` is a fault of the feed that lasts although they came."""
        self.health.messages += 1
        self.health.feed_fault = fault
        self._sink.put(values, self.address, max_age_s)

    def refuse(self, why: str) -> None:
        self.health.noise += 1
        self.health.last_noise = why
        self._sink.refuse(self.address)

    def changes(
        self, *, again: bool = False, release: bool = False
    ) -> Iterator[tuple[Output, bool]]:
        """The outputs to write now, and their levels on the wire. `release` turns all off."""
        release = release and self.orderly
        for output in self.outputs if self._level else ():
            assert self._level is not None
            high = (not release and self._level(output)) != output.invert
            if again or self._written.get(output) != high:
                yield output, high
                self._written[output] = high

    def _keep_up(self) -> None:
        while not self.closing.is_set():
            try:
                self._serve(self)
            except Exception as error:  # Whatever a device or its library does, it is tried again.
                self.health.connected = False
                self.health.fault = str(error) or type(error).__name__
                self._sink.lose(self.address)
                self.closing.wait(error.retry_s if isinstance(error, DeviceError) else _RETRY_S)
