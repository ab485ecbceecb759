"""Reads one serial feed: passes on its telegrams, polls it, and judges its health."""

from collections.abc import Callable

from inspector.config.plant import SerialFeed, wire_bytes
from inspector.domain.timing import Every
from inspector.plant.connection import Connection, DeviceError
from inspector.plant.framing import Refusal, splitter_for
from inspector.plant.telegrams import NoiseError, parse_line

MAX_LINES_PER_S = 1000
MAX_READ_S = 0.25  # A longer time between two reads is a pause of this process.
MAX_TELEGRAM_GAP_S = 2.0  # A telegram whose bytes stop for longer is refused.
RESTART_S = 2.0  # A gauge that has been switched off and on needs its start command again.
# A feed has a fault once it has had this many refusals, spread over this long.
MIN_REFUSALS = 3
MIN_REFUSING_S = 2.0
# It has recovered after this many good telegrams in a row, and this long without a refusal.
MIN_GOOD_IN_A_ROW = 5
MIN_RECOVERY_S = 10.0


class SerialReader:
    """Turns the bytes of one port into readings. Only the port's thread calls it.

    `early` holds the bytes that came as the port opened.

    It counts only the time in which it was listening. A pause of this process is therefore not
    a silence of the device.
    """

    def __init__(
        self,
        feed: SerialFeed,
        write: Callable[[bytes], object],
        connection: Connection,
        clock: Callable[[], float],
        early: bytes = b"",
    ) -> None:
        self._feed = feed
        self._write = write
        self._connection = connection
        self._clock = clock
        self._splitter = splitter_for(feed, is_cut=bool(early))
        self._refusals = _Refusals()
        self._start = Every(RESTART_S, clock)
        self._poll = Every(feed.poll_every_s, clock)
        self._read_at = clock()
        self._listened_s = 0.0  # The times below are on this scale.
        self._last_byte_s = 0.0
        self._last_reading_s: float | None = None
        self._lines_left = MAX_LINES_PER_S
        self._refill_s = 1.0
        self._read(early)

    def take(self, data: bytes) -> None:
        """Takes the result of each read of the port, even if it is empty."""
        self._count_time()
        self._read(data)
        silent_s = self._listened_s - (self._last_reading_s or 0.0)
        self._send_requests(silent_s)
        if silent_s > self._feed.max_age_s:
            self._report_silence()

    def _count_time(self) -> None:
        now = self._clock()
        elapsed_s = now - self._read_at
        self._read_at = now
        self._listened_s += min(elapsed_s, MAX_READ_S)
        if elapsed_s > MAX_READ_S:
            # All that the device sent during the pause is about to arrive together.
            self._lines_left = max(self._lines_left, 0) + round((elapsed_s + 1) * MAX_LINES_PER_S)
            self._refill_s = self._listened_s + max(elapsed_s, 1.0)
        elif self._listened_s >= self._refill_s:
            self._lines_left = MAX_LINES_PER_S
            self._refill_s = self._listened_s + 1.0

    def _read(self, data: bytes) -> None:
        if data:
            self._last_byte_s = self._listened_s
            for telegram in self._splitter.split(data):
                self._deliver(telegram)
        elif self._listened_s - self._last_byte_s > MAX_TELEGRAM_GAP_S:
            refusal = self._splitter.time_out()
            if refusal:
                self._refuse(refusal.why)

    def _deliver(self, telegram: bytes | Refusal) -> None:
        self._lines_left -= 1
        if isinstance(telegram, Refusal):
            self._refuse(telegram.why)
            return
        if self._lines_left < 0:
            self._refuse(f"over {MAX_LINES_PER_S} lines came in a second")
            return
        try:
            values = parse_line(telegram, self._feed)
        except NoiseError as error:
            self._refuse(f"{error}: {telegram[:40]!r}")
            return
        self._last_reading_s = self._listened_s
        self._refusals.add_good(self._listened_s)
        self._connection.put(values, self._feed.max_age_s, self._refusals.fault)

    def _refuse(self, why: str) -> None:
        self._connection.refuse(why)
        self._refusals.add_refused(self._listened_s, why)
        if self._refusals.fault:
            self._connection.health.feed_fault = self._refusals.fault

    def _send_requests(self, silent_s: float) -> None:
        feed = self._feed
        needs_start = self._last_reading_s is None or silent_s > RESTART_S
        if feed.start and needs_start and self._start.due():
            self._write(wire_bytes(feed.start))
        if feed.poll and self._poll.due():
            self._write(wire_bytes(feed.poll))

    def _report_silence(self) -> None:
        health = self._connection.health
        fault = f"no reading for over {self._feed.max_age_s:g} s"
        if self._refusals.last_was_refused:
            fault += f"; the last line was refused since {health.last_noise}"
        health.feed_fault = fault
        if "://" in self._feed.port and not self._connection.outputs:
            raise DeviceError(fault)  # A pulled network cable gives no error.


class _Refusals:
    """Says whether a feed keeps sending telegrams that are refused."""

    def __init__(self) -> None:
        self.fault = ""
        self._count = 0
        self._good_in_a_row = 0
        self._first_s = 0.0
        self._last_s = 0.0

    @property
    def last_was_refused(self) -> bool:
        return self._count > 0 and self._good_in_a_row == 0

    def add_refused(self, now_s: float, why: str) -> None:
        if self._count == 0:
            self._first_s = now_s
        self._count += 1
        self._good_in_a_row = 0
        self._last_s = now_s
        if self._count >= MIN_REFUSALS and now_s - self._first_s >= MIN_REFUSING_S:
            self.fault = f"{self._count} telegrams were refused, the last since {why}"

    def add_good(self, now_s: float) -> None:
        self._good_in_a_row += 1
        if self._good_in_a_row >= MIN_GOOD_IN_A_ROW and now_s - self._last_s >= MIN_RECOVERY_S:
            self._count = 0
            self.fault = ""
