import subprocess
import sys

import pytest

from inspector.cli import main
from tests.conftest import QT_LOADS
from tests.support import HandClock, Line, frames

# It runs the command in a process of its own, and says what the window shows as it closes.
WATCHED_REPLAY = """
import sys
from inspector.cli import main
from inspector.ui.replay.player import Player
from inspector.ui.shell.window import MainWindow

leave = MainWindow.leave

def describe_and_leave(window):
    print(window.desktop.header.tabs.tabText(window.desktop.header.tabs.currentIndex()))
    print("playing" if any(p.isVisible() for p in window.findChildren(Player)) else "browsing")
    leave(window)

MainWindow.leave = describe_and_leave
sys.exit(main(["replay", sys.argv[1], "--duration", "1"]))
"""


@pytest.mark.skipif(not QT_LOADS, reason="Qt's system libraries are missing")
@pytest.mark.parametrize(("sessions", "shown"), [(1, "playing"), (2, "browsing")])
def test_it_plays_one_session_and_lists_several(steel, tmp_path, sessions, shown):
    for number in range(sessions):
        line = Line(steel, tmp_path / "data", clock=HandClock(now=100 * number))
        line.feed(*frames(3))
        line.stop()
    result = subprocess.run(
        [sys.executable, "-c", WATCHED_REPLAY, tmp_path / "data"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stdout.split()) == (0, ["Replay", shown]), result.stderr
    assert "Traceback" not in result.stderr


def test_a_folder_with_no_session_is_refused(tmp_path, capsys):
    assert main(["replay", str(tmp_path)]) == 2
    assert "session" in capsys.readouterr().err
