from inspector.ui.common import theme
from inspector.ui.live.manual_entry import enter_by_hand
from tests.support import strip
from tests.ui.rig import answering, drawn, until

CLEAN = strip()


def test_the_process_panel_shows_quality_and_takes_an_entry(make_rig, demo):
    rig = make_rig(demo, feeds=[{"kind": "serial", "port": "x"}])
    for value in range(30, 36):
        rig.pipeline.line.put({"oven_temperature": 770.0 + value}, "x", 5)
        rig.feed(CLEAN)
    tiles = rig.live.process.tiles
    until(
        lambda: (
            tiles.readings and tiles.readings[0].value == 805 and drawn(tiles, theme.WARNING) > 50
        )
    )
    assert [reading.quality for reading in tiles.readings] == ["good", *["missing"] * 10]
    answering(["Tension (kN)", "44"])
    enter_by_hand(rig.live, rig.engine, "tension")
    until(lambda: (tiles.readings[1].value, tiles.readings[1].quality) == (44, "manual"))
