import string
from itertools import pairwise

import msgspec
import numpy as np
import pytest

from inspector.domain.messages.codes import Code
from inspector.domain.messages.english import ENGLISH
from inspector.domain.messages.message import Message, text_of
from inspector.sessions.stored_forms.messages import message_from_column, message_to_column


def test_every_code_has_its_own_english_text():
    assert set(ENGLISH) == set(Code)
    assert len(set(ENGLISH.values())) == len(ENGLISH)


@pytest.mark.parametrize("unit", ["m", "mm", "s", "GB"])
def test_a_number_with_a_unit_names_that_unit(unit):
    """Other units can then be shown without a change to the stored numbers."""
    names = []
    for template in ENGLISH.values():
        parts = list(string.Formatter().parse(template))
        for (_, name, _, _), (following, *_) in pairwise(parts):
            if following.replace(",", " ").replace(":", " ").split()[:1] == [unit]:
                names.append(name)
    assert names
    assert [name for name in names if not name.endswith(f"_{unit.lower()}")] == []


def test_messages_nest_and_count():
    places = tuple(Message.of(Code.POSITION, position_m=m) for m in (1.04, 12.96))
    unmarked = Message.of(Code.NOT_MARKED, coil="K1", places=places)
    message = Message.of(Code.FROM_STATION, station="Line 1", detail=unmarked)
    assert message.text == "From Line 1: Coil K1 is not marked at 1.0 m, 13.0 m"
    counts = [Message.of(Code.CRITICAL_DEFECTS, count=count).text for count in (1, 2)]
    assert counts == ["1 critical defect", "2 critical defects"]


def test_what_people_type_stays_text():
    typed = "{count} {0.__class__} %s"
    assert Message.of(Code.SHELVED_FOR, minutes=5.0, why=typed).text == f"5 min: {typed}"
    assert (text_of(Message.of_text(typed)), text_of(None)) == (typed, "")


def test_a_message_with_numpy_numbers_crosses_the_link_unchanged():
    inner = Message.of(Code.COLUMNS_DARK, first=np.int64(3), last=np.int64(90))
    message = Message.of(Code.GAP_SO_FAR, detail=inner, coil="0012", gap_m=np.float32(0.25))
    received = msgspec.msgpack.decode(msgspec.msgpack.encode(message), type=Message)
    assert (received, received.text) == (message, message.text)


def test_a_name_that_is_not_unicode_and_a_number_that_is_not_finite_can_be_stored():
    detail = Message.of_text("folder \udce4")
    message = Message.of(Code.GAP_SO_FAR, detail=detail, coil="K1", gap_m=float("nan"))
    read = message_from_column(message_to_column(message))
    assert read.text == "folder ?. Coil K1 has nan m not inspected."


def test_the_main_code_says_what_has_happened_and_not_where():
    dark = Message.of(Code.SENTENCE, detail=Message(Code.IMAGE_DARK))
    stale = Message.of(Code.READING_QUALITY, name="tension", quality="stale")
    messages = [
        Message.of(Code.OF_SOURCE, source="top", detail=dark),
        Message.of(Code.OF_SOURCE, source="COM3", detail="it has been unplugged"),
        Message.of(Code.LIST, items=(stale,)),
    ]
    assert [message.main_code for message in messages] == ["image_dark", "text", "reading_quality"]
