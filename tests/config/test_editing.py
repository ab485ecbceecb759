"""A camera's keys are saved with no other change to the station file."""

import stat
import sys

import pytest

from inspector.config.editing import save_camera_keys
from inspector.config.targets import load_station
from inspector.config.yaml_edits import rewrite_yaml
from inspector.domain.errors import InspectorError
from inspector.resources import RESOURCES

COMMENTED = """\
# The pickling line.
name: 012   # It keeps its zero.
cameras:
  - name: top  # Above the strip.
    source: {kind: simulator, seed: 02}
    mm_per_px:
      across: 0.5   # Measured in May.
      along: 0.50

  # The other side.
  - name: bottom
    side: bottom
    source: {kind: simulator}
test_outputs: off"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "station.yaml"
    path.write_text(COMMENTED)
    return path


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_only_the_changed_values_differ(file, line_break):
    file.write_bytes(("\ufeff" + COMMENTED).replace("\n", line_break).encode())
    keys = {"mm_per_px": {"across": 0.4321}, "controls": {"trigger": "off"}}
    saved = save_camera_keys(file, "top", keys)
    expected = COMMENTED.replace("0.5 ", "0.4321 ")
    expected = expected.replace("0.50\n", "0.50\n    controls: {trigger: 'off'}\n")
    assert file.read_bytes().decode() == "\ufeff" + expected.replace("\n", line_break)
    assert saved == load_station(file)


@pytest.mark.parametrize(
    "cameras",
    [
        "- {source: {kind: simulator}, mm_per_px: &s {across: 0.3}, controls: &c {gain: 1}}\n"
        "- {name: low, side: bottom, source: {kind: simulator}, mm_per_px: *s, controls: *c}",
        "- &top\n  source: {kind: simulator}\n- <<: *top\n  name: low\n  side: bottom",
        "- source: {kind: simulator}\n  mm_per_px: {across: &a 0.3, along: *a}\n  controls: {}\n"
        "- {name: low, side: bottom, source: {kind: simulator}, mm_per_px: {across: *a},}",
    ],
    ids=["alias", "merge", "scalar alias"],
)
@pytest.mark.parametrize(("changed", "other"), [(0, 1), (1, 0)])
def test_a_camera_that_shares_keys_is_not_changed_too(file, cameras, changed, other):
    file.write_text(f"name: Line 1\ncameras:\n{cameras}\n")
    before = load_station(file).cameras
    keys = {"mm_per_px": {"across": 0.7}, "controls": {"exposure": 50.0}}
    save_camera_keys(file, before[changed].name, keys)
    after = load_station(file).cameras
    assert after[other] == before[other]
    assert after[changed].mm_per_px.across == 0.7
    assert after[changed].mm_per_px.along == before[changed].mm_per_px.along
    assert after[changed].controls.given == before[changed].controls.given | {"exposure": 50.0}


@pytest.mark.parametrize("example", sorted((RESOURCES / "stations").glob("*.yaml")), ids=str)
def test_every_example_can_be_edited(file, example):
    text = example.read_text("utf-8")
    file.write_text(text, "utf-8")
    name = load_station(file).cameras[-1].name
    save_camera_keys(file, name, {"mm_per_px": {"along": 0.25}})
    assert load_station(file).cameras[-1].mm_per_px.along == 0.25
    assert file.read_text("utf-8").count("#") == text.count("#")


def test_the_items_of_a_list_keep_their_comments():
    text = "lanes:\n- [1, 2]  # A guide.\n- [5, 6]  # A wire.\n# The end.\nname: a\n"
    changed = rewrite_yaml(text, {"lanes": [[3, 4], [5, 6], [8, 9]], "name": "a"})
    assert changed == "lanes:\n- [3, 4]\n- [5, 6]  # A wire.\n- [8, 9]\n# The end.\nname: a\n"
    assert rewrite_yaml(text, {"lanes": [], "name": "a"}).endswith("# The end.\nname: a\n")


@pytest.mark.parametrize(
    ("camera", "keys", "reason"),
    [("top", {"mm_per_px": {"across": 0}}, "mm_per_px.across"), ("gone", {}, "no longer has")],
)
def test_a_refused_change_leaves_the_file(file, camera, keys, reason):
    with pytest.raises(InspectorError, match=reason):
        save_camera_keys(file, camera, keys)
    assert file.read_text() == COMMENTED


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_a_private_file_stays_private_and_a_link_stays_a_link(file):
    file.chmod(0o600)
    link = file.with_name("link.yaml")
    link.symlink_to(file)
    save_camera_keys(link, "top", {"controls": {"gain": 2.0}})
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert load_station(file).cameras[0].controls.gain == 2


def test_controls_need_no_restart_and_a_folder_has_none(file):
    digest = load_station(file).digest
    assert save_camera_keys(file, "top", {"controls": {"gain": 2.0}}).digest == digest
    assert save_camera_keys(file, "top", {"mm_per_px": {"along": 1.0}}).digest != digest
    file.write_text("name: a\ncameras: [{source: {kind: folder, path: .}, controls: {gain: 1}}]")
    with pytest.raises(InspectorError, match=r"cameras\[0\]: a source of kind folder has no"):
        load_station(file)
