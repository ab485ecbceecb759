"""Pins the stored state and the codes. A change here needs a new format and a migration."""

import json
from pathlib import Path

import msgspec

from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.crash_note import NoteForm
from inspector.engine.recording.stored_state import decode_state, encode_state
from tests.support import HandClock, frames, make_pipeline

PINNED = json.loads(Path(__file__).with_name("state-format-2.json").read_bytes())


def stored_fields():
    """Returns the fields of every class that the state and the crash note hold."""
    classes = msgspec.json.schema(NoteForm)["$defs"]
    return {
        name: list(schema["properties"]) if "properties" in schema else len(schema["prefixItems"])
        for name, schema in classes.items()
        if "enum" not in schema
    }


def test_the_stored_fields_keep_their_names():
    assert stored_fields() == PINNED["fields"]


def test_no_code_is_renamed_or_removed():
    assert set(PINNED["codes"]) <= set(Code)


def test_a_running_engines_state_is_read_back_whole(steel):
    pipeline = make_pipeline(steel, HandClock())
    for number, image in enumerate(frames(3, holes=[(300, 300)])):
        pipeline.step(Frame(number, image, coil_id="K1"))
    _, state = pipeline.drain()
    assert state.alarms
    assert state.known_defects
    assert state.coils != Checkpoint().coils
    assert decode_state(encode_state(state)) == state
