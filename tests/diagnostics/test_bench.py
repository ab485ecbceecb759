import json

import pytest

from inspector.cli import main
from tests.support import frames, write_station


def test_bench_reports_each_figure_at_the_stations_scale(tmp_path, capsys):
    path = write_station(tmp_path, frames(25, [(300, 100)]))
    path.write_text(path.read_text().replace("}}]", "}, mm_per_px: {along: 2}}]"))
    assert main(["bench", str(path), "--json", "--seconds", "0.2", "--cameras", "2"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["line_speed_m_per_min"] == pytest.approx(result["frames_per_s"] / 2 * 0.512 * 60)
    assert (result["frame_px"], result["defects_per_frame"]) == ([256, 640], 1 / 25)
    assert set(result["stage_ms"]) == {
        "decoding",
        "picture check",
        "edges",
        "openings",
        "network",
        "regions",
        "booking",
        "recording",
    }
    assert not (tmp_path / "sessions").exists()
