from inspector.cli import main
from inspector.imaging.files import read_image
from tests.support import strip, write_station


def test_it_lists_each_part_and_saves_a_frame(tmp_path, capsys):
    station_file = write_station(tmp_path, [strip()])
    assert main(["check", str(station_file), "--picture", str(tmp_path / "seen.png")]) == 0
    first, *_, last = capsys.readouterr().out.splitlines()
    assert first == f"ok      station file: {station_file}"
    assert last == "Everything answers."
    assert (read_image(tmp_path / "seen.png") == strip()).all()
