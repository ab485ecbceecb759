import pytest

from inspector.config.secrets import REVEAL
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.launcher.launch_request import LaunchRequest
from inspector.resources import RESOURCES

FULL = """\
name: Line 1
data_dir: sessions
model: steel
line: {speed_m_per_min: 300}
cameras:
  - name: top
    source: {kind: folder, path: frames, fps: 20, loop: true}
    mm_per_px: {across: 0.5, along: 0.5}
feeds:
  - {kind: serial, port: /dev/ttyUSB0, baud: 9600, format: key_value}
  - kind: opcua
    url: opc.tcp://127.0.0.1:4840
    security: none
    tags: {roll_force: "ns=2;s=Stand1.Force"}
alarms: {critical_types: [hole]}
grades: {A: 0.5, B: 2.0}
"""


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "line.yaml").write_bytes(text.encode(encoding))
    return load_station(tmp_path / "line.yaml")


def test_paths_are_relative_to_the_file(tmp_path):
    station = load(tmp_path, FULL.replace("model: steel", "model: own/line.onnx"))
    assert station.data_dir == tmp_path / "sessions"
    assert station.cameras[0].source.path == tmp_path / "frames"
    assert station.model == str(tmp_path / "own" / "line.onnx")


def test_the_default_data_folder_is_beside_the_file(tmp_path):
    assert load(tmp_path, FULL.replace("data_dir: sessions", "")).data_dir == tmp_path / "sessions"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad_reads_the_same(tmp_path, encoding):
    text = FULL.replace("Line 1", "Straße 1")
    assert load(tmp_path, text.replace("\n", "\r\n"), encoding) == load(tmp_path, text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("alarms:", "alarm:", "unknown key 'alarm'; did you mean 'alarms'"),
        ("fps: 20", "colour: red", r"cameras\[0\].source.*unknown key 'colour'.*kind, path, fps"),
        ("fps: 20", "fps: -1", "fps: Input should be greater than or equal to 0.1, not -1"),
        ("fps: 20", "fps: yes", "fps takes no yes or no"),
        ("across: 0.5", "across: 0,5", "decimal point"),
        ("300", ".nan", "line.speed_m_per_min: .*finite"),
        ("name: Line 1", "", "name: this key is required"),
        ("kind: folder", "kind: webcam", "'webcam' is not one of 'simulator', 'folder', 'video'"),
        ("grades:", "alarms: {}\ngrades:", "line 16 repeats key 'alarms'"),
        ("B: 2.0", "B: 0.5", "grades: list the best grade first"),
        ("[hole]", "[" * 500 + "]" * 500, "nested deeper"),
        ("[hole]", "[hole", "not valid YAML"),
        ("format: key_value", "format: columns", "columns need fields"),
        ("ns=2;s=Stand1.Force", "Stand1.Force", r"tags.roll_force.node: write it as ns=2"),
        ("security: none", "password: !secret", "in quotes$"),
        ("format: key_value", "password:secret", "put a space after 'password:'$"),
        ("[hole]}", "hole}", "square brackets"),
        ("[hole]}", "[hole], rules: [{name: x, kind: defect, side: bottom}]}", "has no camera"),
        ("opc.tcp://", "opc.tcp://me:secret@", "under their own keys$"),
        ("security: none", "user: me", "either password or password_env"),
        ("security: none", "password: 'secret", r"line \d+: [^']*$"),
        ("[hole]}", "[hole], health: {camera: {priority: low}}}", "no fault 'camera'"),
        (
            "grades:",
            "outputs: [{kind: serial, port: /dev/ttyUSB0, baud: 1, signal: horn, pin: rts}]"
            "\ngrades:",
            "given twice",
        ),
        (
            "grades:",
            "outputs: [{kind: serial, port: x, signal: stop, pin: rts, alarms: [dent]}]\ngrades:",
            "no alarm 'dent'",
        ),
        (
            "feeds:",
            "  - {name: b, source: {kind: folder, path: b}}\nfeeds:",
            "look at the same place",
        ),
        ("Line 1", "x" * 300_000, "larger than the limit"),
    ],
    ids=range(26),
)
def test_a_bad_setting_names_the_file_the_key_and_the_remedy(tmp_path, old, new, message):
    with pytest.raises(InspectorError, match=f"line.yaml: .*{message}"):
        load(tmp_path, FULL.replace(old, new))


@pytest.mark.parametrize(
    "example", sorted((RESOURCES / "stations").glob("*.yaml")), ids=lambda p: p.stem
)
def test_every_example_is_valid_and_survives_the_trip_to_the_engine(example):
    job = LaunchRequest(station=load_station(example))
    assert LaunchRequest.model_validate_json(job.model_dump_json(context=REVEAL)) == job


def test_secrets_are_written_out_only_for_the_engine(tmp_path):
    text = FULL.replace("security: none", "user: me\n    password: s3cret")
    text = text.replace(
        "folder, path: frames, fps: 20, loop: true",
        'rtsp, url: "rtsp://me:s3cret@cam/1?pwd=s3cret"',
    )
    station = load(tmp_path, text)
    assert (
        "s3cret" not in station.model_dump_json() + repr(station) + station.cameras[0].description
    )
    assert station.model_dump_json(context=REVEAL).count("s3cret") == 3


@pytest.mark.parametrize("spelt", ["14:00", "'14:00'", "14", "'14:00:00'"])
def test_a_shifts_start_is_read_however_yaml_takes_it(tmp_path, spelt):
    station = load(
        tmp_path, f"{FULL}quality:\n  shifts:\n    A: 06:00\n    B: {spelt}\n    C: 0:30"
    )
    assert list(map(str, station.quality.shifts.values())) == ["06:00:00", "14:00:00", "00:30:00"]
