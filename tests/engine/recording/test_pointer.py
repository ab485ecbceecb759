"""The next engine must find the session that was saved last."""

import pytest

from inspector.engine.recording import recorder
from inspector.engine.recording.recovery import recover
from tests.support import Line, frames


def test_a_kill_between_the_first_save_and_the_pointer_loses_no_state(steel, tmp_path, monkeypatch):
    def kill(_session):
        raise SystemExit

    monkeypatch.setattr(recorder, "point_at", kill)
    with pytest.raises(SystemExit):
        Line(steel, tmp_path).feed(*frames(3))
    assert recover(tmp_path).progress[0].next_number == 3
