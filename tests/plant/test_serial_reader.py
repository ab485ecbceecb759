"""Every telegram is delivered or refused, and a feed that keeps refusing has a fault."""

import threading
from functools import reduce
from operator import xor

import pytest

from inspector.config.plant import SerialFeed
from inspector.plant.connection import Connection
from inspector.plant.framing import CUT_AT_OPENING
from inspector.plant.serial_reader import SerialReader
from tests.plant.rig import Pty
from tests.running_engine import write_settings
from tests.support import run_inspector


class Feed:
    """This is a reader on a real connection. The test gives it the bytes and the time."""

    def __init__(self, early=b"", **settings):
        settings = SerialFeed(**{"kind": "serial", "port": "COM1", **settings})
        self.now = 0.0
        self.values = []
        self.connection = Connection([settings], [], lambda c: c.closing.wait(), self, None)
        self.connection.close()
        self.health = self.connection.health
        self.reader = SerialReader(settings, len, self.connection, lambda: self.now, early)

    def put(self, values, *_):
        self.values.append(values)

    def refuse(self, _):
        """`health` counts these."""

    def send(self, data, then_wait_s=0.0):
        self.reader.take(data)
        for _ in range(round(then_wait_s * 10)):
            self.now += 0.1
            self.reader.take(b"")

    @property
    def ids(self):
        return [values["coil_id"] for values in self.values]


def framed(coil_id):
    covered = b"coil_id=%s\x03" % coil_id.encode()
    return b"\x02" + covered + bytes([reduce(xor, covered)])


# Their check bytes take every value that ASCII text can give.
IDS = list({framed(f"K{a}{b:c}")[-1]: f"K{a}{b:c}" for a in "0Aa" for b in range(64, 123)}.values())
IDS += [f"K{a}{b:c}" for a in "0Aa" for b in range(48, 58)]
AWKWARD = [coil_id for coil_id in IDS if framed(coil_id)[-1] in b"\0\x02\x03\r\n "]


@pytest.mark.parametrize("size", [1, 7, 10_000])
@pytest.mark.parametrize("between", [b"", b"\r\n"])
def test_any_check_byte_works_however_the_bytes_arrive(size, between):
    assert {framed(coil_id)[-1] for coil_id in AWKWARD} == set(b"\0\x02\x03\r\n ")
    feed = Feed(check_byte="xor")
    data = between.join(map(framed, IDS))
    for start in range(0, len(data), size):
        feed.send(data[start : start + size])
    assert (feed.ids, feed.health.noise) == (IDS, 0)


@pytest.mark.parametrize("coil_id", [*AWKWARD, "K100"])
@pytest.mark.parametrize("replacement", [b"", b"\x02", b"\x03", b"\xff"])
def test_one_damaged_byte_is_refused_and_the_next_telegram_is_read(coil_id, replacement):
    telegram = framed(coil_id)
    for place in range(len(telegram)):
        damaged = telegram[:place] + replacement + telegram[place + 1 :]
        if damaged != telegram:
            feed = Feed(check_byte="xor")
            feed.send(damaged + framed("NEXT") + framed("LAST"))
            assert feed.health.noise > 0
            # A lost check byte of 2 cannot be told from a lost STX of the next telegram.
            lost_stx = damaged + b"\x02" == telegram
            assert feed.ids == [coil_id if lost_stx else "NEXT", "LAST"]


@pytest.mark.parametrize(
    ("settings", "check_byte"),
    [
        ({"check_byte": "xor", "check_covers": "text"}, 0x6D),
        ({"check_byte": "xor"}, 0x6E),
        ({"check_byte": "xor", "check_covers": "stx_text_etx"}, 0x6C),
        ({"check_byte": "sum"}, 0xD2),
    ],
)
def test_each_kind_of_check_byte(settings, check_byte):
    feed = Feed(**settings)
    feed.send(b"\x02a=1\x03" + bytes([check_byte]))
    assert feed.values == [{"a": "1"}]


def test_a_refusal_names_the_setting_that_would_fit():
    feed = Feed(check_byte="xor")
    feed.send(b"\x02a=1\x03\x6c")
    assert "would fit 'check_covers: stx_text_etx'" in feed.health.last_noise


def test_a_telegram_that_stops_is_refused_without_waiting_for_the_next():
    feed = Feed(check_byte="xor")
    feed.send(framed("K1")[:-1], then_wait_s=3)
    assert (feed.health.noise, feed.health.last_noise) == (1, "it has no check byte")


@pytest.mark.parametrize(("early", "why"), [(framed("K1")[5:], CUT_AT_OPENING), (framed("K1"), "")])
def test_only_a_telegram_that_the_opening_cut_is_lost_to_it(early, why):
    feed = Feed(early, check_byte="xor")
    feed.send(framed("K2"))
    assert (feed.health.last_noise, feed.ids) == (why, ["K2"] if why else ["K1", "K2"])


COLUMNS = {"format": "columns", "fields": {"coil_id": 1, "speed": 2}}


@pytest.mark.parametrize(
    ("line", "settings", "coil_id"),
    [
        (b"coil_id=,speed=60", {}, ""),
        (b"coil_id= speed=60", {}, ""),
        (b"coil_id = speed = 60", {}, ""),
        (b"speed: 60; coil_id:", {}, ""),
        (b"coil_id=A=B,speed=60", {}, None),
        (b"speed=60 coil_id=A=B", {}, None),
        (b"coil_id:A=B,speed:60", {}, None),
        (b"ID=A=B;v=60", {"fields": {"coil_id": "ID", "speed": "v"}}, None),
        (b"\0coil_id=K1\0\0,speed=60\0", {}, "K1"),
        (b"coil_id=\0\0,speed=60", {}, ""),
        (b"\t60\t5", COLUMNS, ""),
        (b"A=B\0;60", COLUMNS, "A=B"),
        (b'{"coil_id": "K1\\u0000\0", "speed": 60}', {"format": "json"}, "K1"),
    ],
)
def test_an_odd_id_arrives_with_the_other_values(line, settings, coil_id):
    feed = Feed(**settings)
    feed.send(line + b"\n")
    assert feed.values == [{"coil_id": coil_id, "speed": "60"}]


@pytest.mark.parametrize("line", [b"coil_id=K\x001", b"coil_id=K1 speed=60;a=1"])
def test_an_id_that_may_hide_something_is_refused(line):
    feed = Feed()
    feed.send(line + b"\n")
    assert (feed.values, feed.health.noise) == ([], 1)


def test_every_id_is_passed_on_at_once():
    feed = Feed()
    feed.send(b"coil_id=A\ncoil_id=A\ncoil_id=B\ncoil_id=A\n")
    assert feed.ids == ["A", "A", "B", "A"]


def test_after_a_pause_all_that_was_buffered_arrives_in_order():
    feed = Feed(port="socket://device:1")
    feed.now += 20
    feed.send(b"")
    assert feed.health.feed_fault == ""
    for first in range(0, 6000, 100):
        feed.now += 0.02
        feed.send(b"".join(b"coil_id=%d\n" % number for number in range(first, first + 100)))
    assert (feed.ids, feed.health.noise) == ([str(number) for number in range(6000)], 0)


def test_a_flood_is_refused():
    feed = Feed()
    feed.send(b"a=1\n" * 1200)
    assert (len(feed.values), feed.health.noise) == (1000, 200)


def test_silence_is_a_fault():
    feed = Feed()
    feed.send(b"a=1\n", then_wait_s=5.5)
    assert feed.health.feed_fault == "no reading for over 5 s"


def test_a_feed_that_keeps_refusing_has_a_fault_until_it_recovers():
    feed = Feed()
    for _ in range(4):
        feed.send(b"a=\xff\na=1\n", then_wait_s=1)
    assert feed.health.feed_fault.startswith("4 telegrams were refused, the last since it is not t")
    for _ in range(11):
        feed.send(b"a=1\n", then_wait_s=1)
    assert feed.health.feed_fault == ""


def test_one_burst_of_noise_is_no_fault():
    feed = Feed()
    feed.send(b"\xff\n" * 9 + b"a=1\n", then_wait_s=3)
    assert (feed.health.noise, feed.health.feed_fault) == (9, "")


@pytest.mark.parametrize(
    ("settings", "status", "said"),
    [({"check_byte": "xor"}, 0, "Everything answers"), ({"terminator": "ETX"}, 1, "check_byte")],
)
def test_check_fails_beside_refused_telegrams(tmp_path, settings, status, said):
    def send():
        while not done.wait(0.01):
            device.write(framed("K100") + framed(AWKWARD[0]))

    device = Pty(tmp_path)
    done = threading.Event()
    device.plug_in()
    sender = threading.Thread(target=send)
    sender.start()
    cameras = [{"source": {"kind": "simulator", "width_px": 512}}]
    path = write_settings(tmp_path, cameras=cameras, feeds=[{**device.feed(), **settings}])
    try:
        result = run_inspector("check", path)
    finally:
        done.set()
        sender.join()
        device.unplug()
    assert (result.returncode, said in result.stdout) == (status, True)
