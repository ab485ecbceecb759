"""A value means what was typed, and a password is never repeated."""

import zipfile

import pytest
import yaml

from inspector.cli import main
from inspector.config.loading import read_yaml
from inspector.config.secrets import without_secrets
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.host.support import write_support_bundle

CAMERA = "cameras: [{source: {kind: simulator}}]\n"
PLC = "kind: opcua, url: opc.tcp://plc:4840, tags: {a: i=1}, user: me"
TEXTS = (
    "012345 01 08 0x1F 0b11 0o17 1_000 1e3 1.0e+3 1.10 1.5 12:30 12:30:45.5 +5 -0 .5 5. .inf .NaN "
    "2027-01-04 2027-13-45 on Off yes NO true False = 123456789012345678901234567890123 7"
)


def write(tmp_path, text):
    path = tmp_path / "line.yaml"
    path.write_text(f"name: Line 1\n{'' if 'cameras:' in text else CAMERA}{text}\n", "utf-8")
    return path


def load(tmp_path, text):
    return load_station(write(tmp_path, text))


def reject(distance):
    return f"outputs: [{{kind: serial, port: x, pin: rts, signal: reject, distance_m: {distance}}}]"


def mask(bits):
    return f"feeds: [{{kind: serial, port: x, valid: {{field: ok, bits: {bits}}}}}]"


@pytest.mark.parametrize("text", TEXTS.split())
def test_a_text_key_gets_what_was_typed_even_after_the_file_is_saved_again(tmp_path, text):
    path = write(
        tmp_path,
        f"data_dir: {text}\n"
        f"feeds: [{{{PLC}, password: {text}}}]\n"
        f"outputs: [{{kind: serial, port: x, signal: horn, send_on: {text}}}]\n"
        f"quality: {{products: {{{text}: {{}}}}}}",
    )
    station = load_station(path)
    assert station.feeds[0].password == text
    assert station.outputs[0].send_on == text
    assert station.data_dir.name == text
    assert list(station.quality.products) == [text]
    path.write_text(yaml.safe_dump(read_yaml(path), sort_keys=False), "utf-8")
    assert load_station(path) == station


@pytest.mark.parametrize(
    ("text", "number"),
    [("012", 12), ("08", 8), ("012.50", 12.5), ("1e3", 1000), ("1_000", 1000), ("+.5", 0.5)],
)
def test_a_number_is_decimal(tmp_path, text, number):
    assert load(tmp_path, reject(text)).outputs[0].distance_m == number


def test_a_whole_number_is_decimal(tmp_path):
    assert load(tmp_path, "recording: {clean_every: 0100}").recording.clean_every == 100


@pytest.mark.parametrize("text", ["0x10", "0b11", "0o17", "1:30", "2027-01-04", "12 m"])
def test_any_other_number_is_refused_with_the_cause(tmp_path, text):
    with pytest.raises(InspectorError, match=f"distance_m: write a finite decimal .*'{text}'"):
        load(tmp_path, reject(text))


@pytest.mark.parametrize(("text", "value"), [("true", True), ("On", True), ("no", False)])
def test_a_switch_takes_the_usual_words(tmp_path, text, value):
    assert load(tmp_path, f"test_outputs: {text}").test_outputs is value


@pytest.mark.parametrize("text", ["63", "0x3F", "0b111111", "0b11_1111"])
def test_a_mask_may_be_hexadecimal_or_binary(tmp_path, text):
    assert load(tmp_path, mask(text)).feeds[0].valid.bits == 63


def test_a_mask_with_a_leading_zero_is_refused(tmp_path):
    with pytest.raises(InspectorError, match="bits: write a mask as 63"):
        load(tmp_path, mask("0011"))


@pytest.mark.parametrize(
    ("text", "start"), [("06", "06:00"), ("6:30", "06:30"), ("22:00", "22:00"), ("840", "14:00")]
)
def test_a_shift_starts_when_it_says(tmp_path, text, start):
    station = load(tmp_path, f"quality: {{shifts: {{A: {text}}}}}")
    assert f"{station.quality.shifts['A']:%H:%M}" == start


@pytest.mark.parametrize("text", ["0600", "1400", "14.30"])
def test_a_shift_without_its_colon_is_refused(tmp_path, text):
    with pytest.raises(InspectorError, match="write a time as 06:00"):
        load(tmp_path, f"quality: {{shifts: {{A: {text}}}}}")


def test_camera_features_keep_their_types(tmp_path):
    features = "{A: true, B: 'On', C: 0x10, D: 1.50, E: 007, F: 2048, G: Mono8}"
    station = load(
        tmp_path, f"cameras: [{{source: {{kind: pylon, transport: usb, features: {features}}}}}]"
    )
    values = list(station.cameras[0].source.features.values())
    assert repr(values) == "[True, 'On', 16, 1.5, '007', 2048, 'Mono8']"


def test_keys_need_no_space_after_a_comma(tmp_path):
    station = load(tmp_path, f"feeds: [{{{PLC},password: ab,password_env: ,security: none}}]")
    assert (station.feeds[0].password, station.feeds[0].security) == ("ab", "none")


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"feeds: [{{{PLC}, {login}}}]"
            for login in (
                "password: QQ,ZZ",
                "password: QQ, ZZ",
                "password: QQ,ZZ,ZZ",
                "password: QQ,ZZ:QQ",
                "password: QQ,ZZ: QQ",
                "password: QQ,ZZ: a,ZZ: b",
                "password: ,ZZ",
                "password: QQ}ZZ",
                "password: {ZZ, ZZ}",
                "password: *ZZ",
                "password: !ZZ",
                "password: !QQ!ZZ",
                "password: `ZZ",
                'password: "QQ\\ZZ"',
                "password ZZ",
                "password=ZZ",
                "passwordZZ",
                "pasword: QQ,ZZ",
                "security: none password:ZZ",
            )
        ),
        *(
            f"cameras: [{{source: {source}}}]"
            for source in (
                "{kind: rtsp, url: rtsp://me:QQ,ZZ@cam/1}",
                "{kind: rtsp, url: rtsp://cam/pwd=QQ,ZZ}",
                "{kind: rtsp, url: rtps://me:ZZ@cam}",
                "{kind: rtsp, rtsp://me:ZZ@cam}",
                "{kind: rtsp://me:ZZ@cam}",
                "{kind: video, path: rtsp://me:ZZ@cam}",
                "{kind: usb, device: rtsp://me:ZZ@cam}",
            )
        ),
        "feeds: [{kind: opcua, url: opc.tcp://plc, tags: {password: ZZ}}]",
        "feeds: [{kind: opcua, url: opc.tcp://plc, tags: {password:ZZ}}]",
        "feeds: [{kind: opcua, url: 'opc.tcp://me:ZZ', tags: {a: i=1}}]",
        "engineer_pin: ZZ",
    ],
)
def test_no_error_or_bundle_holds_a_part_of_a_password(tmp_path, text):
    path = write(tmp_path, text)
    write_support_bundle(path, tmp_path / "help.zip")
    with zipfile.ZipFile(tmp_path / "help.zip") as bundle:
        message = bundle.read("fault.txt").decode().removeprefix(f"{path}: ")
    assert [part for part in ("QQ", "Z", "`") if part in message.replace(str(path), "")] == []


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://me:a@b@cam:554/1", "rtsp://***@cam:554/***"),
        ("rtsp://[::1]:554/", "rtsp://[::1]:554/"),
        ("rtsp://me:a/b@cam/1", "rtsp://***"),
        ("http://cam/1?pwd=a@b", "http://***"),
        ("rtsp://me:cut", "rtsp://***"),
        ("rtsp://cam;pwd=a", "rtsp://***"),
    ],
)
def test_a_url_shows_only_what_cannot_be_a_password(url, shown):
    assert without_secrets(url) == shown
    assert without_secrets(shown) == shown


def test_a_login_in_a_serial_url_is_hidden(tmp_path):
    station = load(tmp_path, "feeds: [{kind: serial, port: 'socket://me:ZZ@box:1'}]")
    assert station.feeds[0].address == "socket://***@box:1"
    assert "ZZ" not in station.model_dump_json()


def test_a_url_on_the_command_line_is_not_repeated(capsys):
    assert main(["run", "rtsp://me:ZZ@cam/1", "--headless"]) == 2
    assert capsys.readouterr().err.startswith("inspector: give a station file")
