"""Exposure, gain and trigger, on the pylon emulator and on the GenICam reference library."""

from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import pytest

from inspector.cameras.capture import UsbControls
from inspector.cameras.controls import adjust
from inspector.cameras.factory import open_source
from inspector.cameras.genicam_controls import GenicamControls
from inspector.cameras.source import CameraError
from inspector.config.cameras import Camera
from tests.support import Odometer, wait_for

# pylon times its waits with SIGALRM, whose handler the usual kind of time-out would replace.
pytestmark = pytest.mark.timeout(method="thread")


def opened(source, **controls):
    return closing(open_source(Camera(source=source, controls=controls), 60, Odometer()))


def values(camera):
    return {control.name: control.value for control in camera.read_controls()}


@pytest.fixture
def emulator():
    pytest.importorskip("pypylon", reason="the pylon extra is not installed")
    return {"kind": "pylon", "transport": "emulator", "features": {"Width": 64, "Height": 64}}


def test_pylon_controls_are_read_back_and_hold_after_a_reconnect(emulator):
    emulator["features"] |= {"ExposureAuto": "Continuous"}
    with opened(emulator, gain=6) as camera:
        exposure, gain, _ = camera.read_controls()
        assert (exposure.unit, exposure.is_automatic, gain.limits) == ("µs", True, (0, 48))
        _, after = adjust(camera, "exposure", 2500)
        assert (after.value, after.is_automatic) == (2500, False)
        camera.close()
        wait_for(camera.read)
        assert values(camera) == {
            "exposure": 2500,
            "gain": pytest.approx(6, abs=0.1),
            "trigger": "off",
        }


def test_a_pylon_trigger_stops_the_frames_until_it_is_off_again(emulator):
    with opened(emulator) as camera:
        wait_for(camera.read)
        _, after = adjust(camera, "trigger", "Line1")
        assert after.value == "Line1"
        assert "Software" not in after.choices
        wait_for(lambda: camera.read() is None)
        camera.close()  # The station closes a silent camera.
        adjust(camera, "trigger", "off")
        assert wait_for(camera.read).resumed


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("gain", 60, "takes 0 to 48 dB"),
        ("gain", float("nan"), "give a number"),
        ("exposure", "long", "give a number"),
        ("trigger", "Line9", "choose from off, Line1"),
    ],
)
def test_a_wrong_value_is_refused_and_changes_nothing(emulator, name, value, reason):
    with opened(emulator) as camera:
        before = values(camera)
        with pytest.raises(CameraError, match=reason):
            adjust(camera, name, value)
        assert values(camera) == before
        assert wait_for(camera.read)


def test_a_genicam_camera_with_no_controls_says_so():
    package = pytest.importorskip("genicam", reason="the genicam extra is not installed")
    producer = Path(package.__file__).with_name("viky.cti")
    source = {"kind": "genicam", "producer": producer, "serial": "1"}
    with opened(source) as camera:
        assert camera.read_controls() == ()
    with opened(source, gain=1) as camera, pytest.raises(CameraError, match=r"controls\.gain: "):
        camera.read()


def enumeration(name, *entries, extra=""):
    listed = "".join(
        f'<EnumEntry Name="{entry}"><Value>{number}</Value></EnumEntry>'
        for number, entry in enumerate(entries)
    )
    return f'<Enumeration Name="{name}">{extra}{listed}<Value>0</Value></Enumeration>'


# The test producer has no controls. This describes an older line-scan camera, which has.
LINE_SCAN_CAMERA = f"""<?xml version="1.0" encoding="utf-8"?>
<RegisterDescription ModelName="Line" VendorName="Test" StandardNameSpace="None"
  SchemaMajorVersion="1" SchemaMinorVersion="1" SchemaSubMinorVersion="0"
  MajorVersion="1" MinorVersion="0" SubMinorVersion="0" ToolTip=""
  ProductGuid="11111111-1111-1111-1111-111111111111"
  VersionGuid="11111111-1111-1111-1111-111111111112"
  xmlns="http://www.genicam.org/GenApi/Version_1_1">
<Category Name="Root"><pFeature>GainRaw</pFeature></Category>
<Integer Name="Running"><Value>1</Value></Integer>
<Float Name="ExposureTimeAbs"><Value>100</Value><Min>2.0004</Min><Max>10000</Max></Float>
<Integer Name="GainRaw"><Value>256</Value><Min>256</Min><Max>2047</Max><Inc>4</Inc></Integer>
{enumeration("TriggerSelector", "FrameStart", "LineStart")}
{enumeration("TriggerMode", "Off", "On", extra="<pIsLocked>Running</pIsLocked>")}
{enumeration("TriggerSource", "Software", "Line1", "Encoder0")}
</RegisterDescription>"""


def test_an_older_line_scan_camera_with_steps_and_a_locked_trigger():
    genapi = pytest.importorskip("genicam.genapi", reason="the genicam extra is not installed")
    from inspector.cameras.gentl import GenapiFeature

    nodes = genapi.NodeMap()
    nodes.load_xml_from_string(LINE_SCAN_CAMERA)

    @contextmanager
    def paused():
        nodes.Running.value = 0
        yield
        nodes.Running.value = 1

    camera = GenicamControls(lambda name: GenapiFeature.find(nodes, name), paused)
    adjust(camera, "exposure", 2)
    adjust(camera, "gain", 2047)
    adjust(camera, "trigger", "Encoder0")
    assert values(camera) == {"exposure": 2, "gain": 2044, "trigger": "Encoder0"}
    assert (nodes.TriggerSelector.value, nodes.Running.value) == ("LineStart", 1)


class Webcam:
    """Acts as OpenCV does on Linux, for a camera with automatic exposure and no gain."""

    def __init__(self):
        self.properties = {cv2.CAP_PROP_EXPOSURE: 156, cv2.CAP_PROP_AUTO_EXPOSURE: 3}

    def getBackendName(self):  # noqa: N802
        return "V4L2"

    def get(self, property_id):
        return self.properties.get(property_id, -1)

    def set(self, property_id, value):
        if property_id == cv2.CAP_PROP_EXPOSURE and self.get(cv2.CAP_PROP_AUTO_EXPOSURE) != 1:
            return False
        self.properties[property_id] = min(round(value), 5000)
        return True


def test_a_usb_camera_leaves_automatic_exposure_and_reports_what_it_took():
    camera = UsbControls(Webcam())
    before, after = adjust(camera, "exposure", 9000)
    assert (before.is_automatic, after.is_automatic, after.value) == (True, False, 5000)
    with pytest.raises(CameraError, match="does not have that control"):
        adjust(camera, "gain", 1)


@pytest.mark.parametrize(("controls", "factor"), [({"exposure": 50}, 0.5), ({"gain": 3}, 1.41)])
def test_the_simulator_responds(controls, factor):
    source = {"kind": "simulator", "width_px": 512}
    with opened(source) as usual, opened(source, **controls) as adjusted:
        ratio = adjusted.read().image.mean() / usual.read().image.mean()
    assert ratio == pytest.approx(factor, rel=0.02)
