"""Cuts a serial device's bytes into telegrams. It does no I/O."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import xor
from typing import Protocol, get_args

from inspector.config.plant import CheckedPart, SerialFeed, wire_bytes

MAX_LINE_BYTES = 4096
CUT_AT_OPENING = "it began before the port was open"
_KEPT_TAIL_BYTES = 256  # The end of a line that is too long may hold the start of its terminator.
STX = 0x02
ETX = 0x03
_FILLER = b" \t\r\n\0"  # These bytes may stand between telegrams.


@dataclass(frozen=True)
class Refusal:
    """Says why a telegram cannot be read."""

    why: str


class Splitter(Protocol):
    def split(self, data: bytes) -> Iterator[bytes | Refusal]:
        """Takes the next bytes, and yields each telegram that they complete."""

    def time_out(self) -> Refusal | None:
        """Gives up a telegram whose end has not come."""


def splitter_for(feed: SerialFeed, *, is_cut: bool) -> Splitter:
    """Returns a feed's splitter. With `is_cut`, the first bytes may be the end of a telegram."""
    if feed.check_byte:
        return CheckByteSplitter(feed.check_byte, feed.check_covers, is_cut=is_cut)
    return LineSplitter(feed.terminator, is_cut=is_cut)


class LineSplitter:
    """Splits at a terminator. Without one, CR, LF or both end a line."""

    def __init__(self, terminator: str | None, *, is_cut: bool = False) -> None:
        pattern = re.escape(wire_bytes(terminator)) if terminator else rb"[\r\n]"
        self._end = re.compile(pattern)
        self._rest = b""
        self._is_cut = is_cut
        self._is_too_long = False

    def split(self, data: bytes) -> Iterator[bytes | Refusal]:
        *lines, self._rest = self._end.split(self._rest + data)
        for line in lines:
            if self._is_too_long or len(line) > MAX_LINE_BYTES:
                yield Refusal("it has no end; check terminator")
            elif self._is_cut:
                yield Refusal(CUT_AT_OPENING)
            elif line.strip(_FILLER):
                yield line
            self._is_cut = False
            self._is_too_long = False
        if len(self._rest) > MAX_LINE_BYTES + _KEPT_TAIL_BYTES:
            self._rest = self._rest[-_KEPT_TAIL_BYTES:]
            self._is_too_long = True

    def time_out(self) -> None:
        """Keeps waiting, since some devices send the terminator before the next line."""


class CheckByteSplitter:
    """Splits telegrams of STX, text, ETX and one check byte, which may have any value."""

    def __init__(self, kind: str, covers: CheckedPart, *, is_cut: bool = False) -> None:
        self._kind = kind
        self._covers = covers
        self._is_cut = is_cut
        self._text = bytearray()
        self._has_start = False
        self._has_end = False

    def split(self, data: bytes) -> Iterator[bytes | Refusal]:
        for byte in data:
            if self._has_end:
                telegram = self._checked(byte)
                # If the check byte was lost, this byte is the next telegram's STX.
                self._restart(has_start=isinstance(telegram, Refusal) and byte == STX)
                yield telegram
            elif byte == STX:
                refusal = self._unfinished()
                self._restart(has_start=True)
                if refusal:
                    yield refusal
            elif byte == ETX:
                self._has_end = True
            elif len(self._text) >= MAX_LINE_BYTES:
                self._restart(has_start=False)
                yield Refusal(f"it has no ETX within {MAX_LINE_BYTES} bytes")
            elif self._has_start or byte not in _FILLER:
                self._text.append(byte)

    def time_out(self) -> Refusal | None:
        refusal = self._unfinished()
        if refusal:
            self._restart(has_start=False)
        return refusal

    def _restart(self, *, has_start: bool) -> None:
        self._text.clear()
        self._has_start = has_start
        self._has_end = False
        self._is_cut = False

    def _unfinished(self) -> Refusal | None:
        if not (self._has_end or self._text.strip(_FILLER)):
            return None
        if not self._has_start:
            return self._without_start()
        return Refusal("it has no check byte" if self._has_end else "it has no ETX")

    def _without_start(self) -> Refusal:
        return Refusal(CUT_AT_OPENING if self._is_cut else "it does not start with STX")

    def _checked(self, check_byte: int) -> bytes | Refusal:
        """Returns the text if the check byte fits it, and otherwise the refusal."""
        if not self._has_start:
            return self._without_start()
        text = bytes(self._text)
        fitting = [
            covers
            for covers in get_args(CheckedPart)
            if checksum(self._kind, _covered(text, covers)) == check_byte
        ]
        if self._covers in fitting:
            return text
        hint = f", but would fit 'check_covers: {fitting[0]}'" if fitting else ""
        return Refusal(f"its check byte is wrong{hint}: {text[:40]!r}")


def checksum(kind: str, data: bytes) -> int:
    if kind == "xor":
        return reduce(xor, data, 0)
    if kind == "sum":
        return sum(data) % 256
    crc = 0xFFFF  # This is Modbus's CRC.
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0xA001 if crc & 1 else 0)
    return crc


def _covered(text: bytes, covers: CheckedPart) -> bytes:
    if covers == "text":
        return text
    if covers == "text_etx":
        return text + bytes([ETX])
    return bytes([STX]) + text + bytes([ETX])
