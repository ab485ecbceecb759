"""The station as real processes."""

import contextlib
import subprocess
import sys
import threading
from contextlib import closing

import psutil
import pytest

from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.launcher.engine_handle import EngineHandle
from inspector.launcher.launch_request import LaunchRequest
from inspector.launcher.locks import is_running
from inspector.launcher.watchdog import Watchdog, WatchdogLimits
from inspector.link.client import LinkClient
from tests.support import command, frames, run_inspector, strip, wait_for, write_station


@pytest.fixture
def station(tmp_path):
    path = write_station(tmp_path, [strip(), strip(holes=[(300, 100)]), strip()])
    yield path
    EngineHandle.for_target(path).stop()


@contextlib.contextmanager
def started(*arguments):
    process = psutil.Popen(command(*arguments), stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()


def update_where(station, condition=lambda update: True):
    with closing(LinkClient(station.parent / "sessions", status_only=True)) as link:

        def matching_update():
            update = link.poll(0.05)
            return update if update and condition(update) else None

        return wait_for(matching_update)


def alarm_count(update, title):
    return sum(alarm.count for alarm in update.status.alarms if alarm.title == title)


def engine_of(process):
    (engine,) = (child for child in process.children(recursive=True) if "engine" in child.cmdline())
    return engine


def test_headless_inspects_a_folder_to_its_end_and_the_alarm_outlives_it(tmp_path):
    path = write_station(tmp_path, [strip(), strip(holes=[(300, 100)])], "fps: 100")
    result = run_inspector("run", path, "--headless")
    assert result.returncode == 0
    assert "ALARM Hole" in result.stderr
    assert "Inspected 2 frames" in result.stderr
    (tmp_path / "frames" / "1.png").unlink()
    assert "Unacknowledged alarms: 1" in run_inspector("run", path, "--headless").stderr


@pytest.mark.parametrize("headless", [["--headless"], []], ids=["headless", "window"])
def test_duration_ends_everything(station, headless):
    assert run_inspector("run", station, "--duration", "1", *headless).returncode == 0
    assert not is_running(station.parent / "sessions")


@pytest.mark.parametrize("headless", [["--headless"], []], ids=["headless", "window"])
def test_a_refusal_names_the_file_and_the_key(tmp_path, headless):
    path = write_station(tmp_path, [strip()], extra="alarms: {critical_types: [tear]}")
    result = run_inspector("run", path, *headless)
    assert result.returncode == 2
    assert f"inspector: {path}: alarms.critical_types" in result.stderr
    assert "Traceback" not in result.stderr


def test_inspection_and_alarms_go_on_with_the_window_suspended_or_killed(station):
    with started("run", station) as window:
        holes = alarm_count(update_where(station, lambda u: alarm_count(u, "Hole")), "Hole")
        engine = engine_of(window)
        if sys.platform == "linux":
            assert not any(
                "Qt6" in part.path or "torch" in part.path for part in engine.memory_maps()
            )
        window.suspend()
        update_where(station, lambda u: alarm_count(u, "Hole") > holes + 5)
    holes = alarm_count(update_where(station), "Hole")
    update = update_where(station, lambda u: alarm_count(u, "Hole") > holes + 5)
    assert update.status.coil.gap_m == 0
    assert engine.is_running()


def test_a_killed_engine_is_restarted_with_its_alarms_and_a_second_is_refused(station):
    with started("run", station, "--headless") as launcher:
        before = update_where(station, lambda u: alarm_count(u, "Hole") > 3)
        assert "already running" in run_inspector("run", station, "--headless").stderr
        engine_of(launcher).kill()
        after = update_where(station, lambda u: u.info.run_id != before.info.run_id)
        assert alarm_count(after, "Hole") > 3
        assert alarm_count(after, "Engine restarted") == 1
        launcher.terminate()
        assert launcher.wait(30) == 0


def test_a_stuck_engine_is_restarted_until_the_budget_is_spent(station):
    stop = threading.Event()
    launcher = Watchdog(
        LaunchRequest(station=load_station(station)),
        stop,
        WatchdogLimits(stuck_s=1, restarts=1),
    )
    runs = [""]

    def freeze_twice():
        for _ in range(2):
            update = update_where(
                station,
                lambda u: (
                    u.info.run_id not in runs
                    and launcher.has_heard_engine
                    and u.status.frames_per_s
                ),
            )
            runs.append(update.info.run_id)
            engine_of(psutil.Process()).suspend()

    thread = threading.Thread(target=freeze_twice)
    thread.start()
    way_out = threading.Timer(120, stop.set)
    way_out.start()
    with pytest.raises(InspectorError, match="failed 2 times"):
        launcher.run()
    thread.join()
    way_out.cancel()
    assert len(runs) == 3


def test_a_lost_folder_alarms_and_inspection_resumes(station):
    with started("run", station, "--headless"):
        update_where(station)
        (station.parent / "frames").rename(station.parent / "away")
        update_where(station, lambda u: alarm_count(u, "Camera lost"))
        (station.parent / "away").rename(station.parent / "frames")
        update_where(
            station, lambda u: any(a.title == "Camera lost" and a.cleared for a in u.status.alarms)
        )


def test_a_killed_launcher_is_a_crash_and_the_coil_goes_on(station):
    with started("run", station, "--headless") as launcher:
        before = update_where(station, lambda u: alarm_count(u, "Hole") > 10)
        engine = engine_of(launcher)
    wait_for(lambda: not engine.is_running() or engine.status() == psutil.STATUS_ZOMBIE)
    with started("run", station, "--headless"):
        after = update_where(station, lambda u: u.info.run_id != before.info.run_id)
    assert alarm_count(after, "Engine restarted") == 1
    assert after.status.coil.critical > 3


def test_a_folder_that_is_stopped_part_way_is_not_released(tmp_path):
    path = write_station(tmp_path, frames(40), "fps: 2")
    assert (
        "m: hold. Its head or tail"
        in run_inspector("run", path, "--headless", "--duration", 1).stderr
    )
