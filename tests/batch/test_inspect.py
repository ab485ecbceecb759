import json

import cv2
import numpy as np
import pytest

from inspector.cli import main
from inspector.imaging.files import read_image, write_image
from tests.support import strip, write_video

HOLED = strip(holes=[(300, 100)])[:201, :555]


def inspect(tmp_path, *arguments):
    status = main(["inspect", *map(str, arguments), "--out", str(tmp_path / "out")])
    return status, json.loads((tmp_path / "out" / "results.json").read_bytes())


def test_masks_overlay_and_results_agree(tmp_path):
    write_image(tmp_path / "a.png", HOLED)
    status, results = inspect(tmp_path, tmp_path / "a.png", "--device", "cpu")
    (image,) = results["images"]
    (hole,) = image["defects"]
    types, severity = (read_image(tmp_path / "out" / f"a.{m}.png") for m in ("types", "severity"))
    assert (status, results["model"], results["provider"]) == (0, "steel", "CPUExecutionProvider")
    assert types.shape == severity.shape == HOLED.shape
    assert (results["types"][types[100, 300] - 1], severity[100, 300]) == ("hole", 3)
    left, top, width, height = cv2.boundingRect(types)
    assert (hole["box"], hole["area_px"]) == (
        [left, top, left + width, top + height],
        (types > 0).sum(),
    )
    assert image["area_percent"] == pytest.approx(
        100 * hole["area_px"] / (HOLED > 30).sum(), rel=0.03
    )
    assert (image["file"], image["grade"]) == ("a.png", "B")
    overlay = cv2.imread(str(tmp_path / "out" / "a.overlay.jpg"))
    assert np.ptp(overlay[100, 300]) > 10 > np.ptp(overlay[180, 450])


def test_an_unreadable_file_is_listed_and_the_rest_go_on(tmp_path):
    (tmp_path / "a.jpg").write_text("not a picture")
    write_image(tmp_path / "b.png", HOLED)
    status, results = inspect(tmp_path, tmp_path, tmp_path / "gone.png", "--no-overlays")
    assert status == 1
    assert [error["file"] for error in results["errors"]] == ["a.jpg", "gone.png"]
    assert sorted(p.name for p in (tmp_path / "out").glob("b.*")) == [
        "b.severity.png",
        "b.types.png",
    ]


def test_equal_stems_never_overwrite_each_other(tmp_path):
    for name in ["x/a.png", "y/a.png", "y/b.png", "y/b.bmp", "y/deep/c.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_image(tmp_path / name, HOLED)
    _, results = inspect(tmp_path, tmp_path / "x", tmp_path / "y", tmp_path / "x" / "a.png")
    stems = [image["stem"] for image in results["images"]]
    assert stems == ["x/a", "y/a", "b.bmp", "b.png", "deep/c"]
    assert all((tmp_path / "out" / f"{stem}.types.png").is_file() for stem in stems)


def test_a_dark_image_is_not_graded_as_clean(tmp_path):
    write_image(tmp_path / "dark.png", np.zeros((64, 64), np.uint8))
    assert inspect(tmp_path, tmp_path / "dark.png")[1]["images"][0]["grade"] == "ungraded"


def test_a_defect_keeps_its_id_across_a_videos_frames(tmp_path):
    video = write_video(tmp_path / "v.avi", np.split(strip(3, [(300, 256), (200, 600)]), 3))
    _, results = inspect(tmp_path, video)
    assert [[d["id"] for d in image["defects"]] for image in results["images"]] == [[1], [1], [2]]
    assert (tmp_path / "out" / "v.000003.types.png").is_file()


def test_a_parameter_that_the_model_does_not_take_is_refused(tmp_path, capsys):
    assert main(["inspect", "a.png", "--out", str(tmp_path), "--param", "tension=41"]) == 2
    assert "does not take 'tension'" in capsys.readouterr().err


def test_an_image_too_long_for_a_jpeg_still_gets_its_results(tmp_path):
    write_image(tmp_path / "long.png", np.full((70_000, 16), 120, np.uint8))
    assert inspect(tmp_path, tmp_path / "long.png")[0] == 0
    assert read_image(tmp_path / "out" / "long.types.png").shape == (70_000, 16)
