import contextlib
import inspect
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.config.plant import SerialFeed
from inspector.domain.readings import Channel, ReadingQuality
from inspector.plant.framing import CUT_AT_OPENING, LineSplitter, Refusal, checksum
from inspector.plant.telegrams import NoiseError, parse_line

BOTH = {"oven": 812.5, "tension": 41}
COLUMNS = {"format": "columns", "fields": {"oven": {"field": 1, "scale": 0.1}, "tension": 2}}


def read(line, **settings):
    values = parse_line(line, SerialFeed(kind="serial", port="x", **settings))
    judged = {name: Channel(name, is_text=False).judge(raw) for name, raw in values.items()}
    return {
        name: value for name, (value, quality) in judged.items() if quality is ReadingQuality.GOOD
    }


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        (b"oven=812.5,tension=41", {}),
        (b" OVEN = 812.5 , Tension = +041, ", {}),
        (b"oven=812,5;tension=41", {}),
        (b"oven=812.5 tension=41", {}),
        (b"\x02oven: 812.5\ttension: 4.1e1\x03", {}),
        (
            b"t=812.5,k=40,other=x",
            {"fields": {"oven": "T", "tension": {"field": "k", "offset": 1}}},
        ),
        (b'{"Oven": 812.5, "tension": "41", "off": null}', {"format": "json"}),
        (
            b'{"a": {"b": 812.5}, "t": 41}',
            {"format": "json", "fields": {"oven": "a.b", "tension": "t"}},
        ),
        (
            b'{"oven": 812.5, "tension": 41, "ok": true}',
            {"format": "json", "valid": {"field": "ok", "equals": "true"}},
        ),
        (b"+000008125,+41,15,63", {**COLUMNS, "valid": {"field": 4, "bits": 3}}),
        (b"8125   41", COLUMNS),
        (b"$8125,41*27", {**COLUMNS, "checksum": "xor"}),
    ],
)
def test_every_spelling_gives_the_same_values(line, settings):
    assert read(line, **settings) == BOTH


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        (b"oven=812,5,tension=41", {}),
        (b"oven=81oven=812,tension=41", {}),
        (b"oven=8\xff12", {}),
        (b"812", {}),
        (b'{"oven": 81', {"format": "json"}),
        (b"[" * 4000, {"format": "json"}),
        (b"8125", COLUMNS),
        (b"$8125,42*27", {**COLUMNS, "checksum": "xor"}),
        (b"8125,41", {**COLUMNS, "checksum": "sum"}),
    ],
    ids=range(9),
)
def test_a_doubtful_line_is_noise(line, settings):
    with pytest.raises(NoiseError):
        read(line, **settings)


@pytest.mark.parametrize("line", [b"oven=nan", b"oven=inf", b"oven=", b"oven=81x", b"oven=1,500"])
def test_a_doubtful_value_is_never_a_number(line):
    assert read(line) == {}


def test_an_invalid_line_gives_no_numbers():
    assert read(b"8125,41,15,61", **COLUMNS, valid={"field": 4, "bits": 3}) == {}


def test_checksums_give_their_published_values():
    assert [checksum(kind, b"123456789") for kind in ("xor", "sum", "crc16")] == [
        0x31,
        0xDD,
        0x4B37,
    ]


@given(
    st.lists(st.binary(min_size=1, max_size=30).map(bytes.hex).map(str.encode)),
    st.sampled_from([(None, b"\r"), (None, b"\r\n"), ("CRLF", b"\r\n"), (r"\x03", b"\x03")]),
    st.integers(1, 50),
)
def test_lines_are_the_same_however_the_bytes_are_cut(lines, ending, size):
    splitter = LineSplitter(ending[0])
    data = b"".join(line + ending[1] for line in lines)
    assert [
        x for i in range(0, len(data), size) for x in splitter.split(data[i : i + size])
    ] == lines


def test_a_cut_or_endless_line_is_dropped_in_bounded_memory():
    splitter = LineSplitter(None, is_cut=True)
    assert list(splitter.split(b"25,41\r8125,41\r")) == [Refusal(CUT_AT_OPENING), b"8125,41"]
    tracemalloc.start()
    try:
        for _ in range(100):
            assert not list(splitter.split(b"1" * 3000))
        only_splitter = tracemalloc.Filter(True, inspect.getfile(LineSplitter))
        kept = tracemalloc.take_snapshot().filter_traces([only_splitter]).traces
    finally:
        tracemalloc.stop()
    assert 0 < sum(trace.size for trace in kept) < 5000
    assert list(splitter.split(b"\ra=1\r")) == [Refusal("it has no end; check terminator"), b"a=1"]


@given(
    st.binary(max_size=80) | st.text('ab=:,;{}"[]1.-e* \t').map(str.encode),
    st.sampled_from([{}, {"format": "json"}, COLUMNS]),
)
def test_any_bytes_are_finite_values_or_noise(line, settings):
    with contextlib.suppress(NoiseError):
        assert all(abs(value) < float("inf") for value in read(line, **settings).values())
