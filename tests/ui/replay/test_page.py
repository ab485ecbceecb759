import pytest

from inspector.ui.common import theme
from inspector.ui.common.page import Bookmark
from inspector.ui.replay.page import ReplayPage
from tests.support import frames
from tests.ui.rig import click_button, drawn, until

IMAGES = frames(24, [(300, 900), (200, 4000)])


def test_replay_is_marked_jumps_to_defects_and_lets_live_alarms_through(rig):
    rig.feed(*IMAGES[:12])
    until(lambda: rig.desktop.banner.button.click() or not rig.engine.state.alarms)
    rig.desktop.replay(Bookmark(rig.context.catalog.read().sessions[0], time=1.0))
    player = rig.desktop.page(ReplayPage).player
    view = player.view.strip.views["top"]
    until(
        lambda: (
            drawn(view, theme.REPLAY) > 2000 and player.view.figures.coil.text() != theme.UNKNOWN
        )
    )
    assert not drawn(view, theme.ALARM)
    click_button(player, "Down")
    until(lambda: drawn(view, theme.ALARM) > 300 and "alarms then: Hole" in player.then.text())
    assert (rig.desktop.banner.title.text(), rig.desktop.horn.sounding) == ("INSPECTING", False)
    rig.feed(*IMAGES[12:])
    assert (rig.desktop.banner.title.text(), rig.desktop.horn.sounding) == ("HOLE", True)
    player.metre.setText("2,5")
    player.metre.returnPressed.emit()
    until(lambda: player.state.status.coil.length_m == pytest.approx(2.56))
