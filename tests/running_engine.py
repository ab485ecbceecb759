"""Runs a station's engine in this process, for the tests of real cameras and devices."""

import threading

import pytest
import yaml

from inspector.config.targets import load_station
from inspector.engine.service import run_engine
from inspector.launcher.launch_request import LaunchRequest
from inspector.link.client import LinkClient
from inspector.sessions.session import Sessions
from tests.support import wait_for


def write_settings(folder, **settings):
    path = folder / "station.yaml"
    path.write_text(yaml.safe_dump({"name": "Line 1", **settings}, sort_keys=False), "utf-8")
    return path


class Engine:
    def __init__(self, folder, **settings):
        """With no settings, it runs the station file that the folder already has."""
        path = write_settings(folder, **settings) if settings else folder / "station.yaml"
        self._job = LaunchRequest(station=load_station(path), file=path, for_window=True)
        self.data_dir = self._job.station.data_dir
        self.link = LinkClient(self.data_dir)
        self.close_ups = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=run_engine, args=(self._job, self._stop))
        self._thread.start()

    def until(self, condition):
        def poll():
            update = self.link.poll(0.05)
            if update:
                self.close_ups += update.close_ups
                return condition(update.status) and update.status
            return None

        return wait_for(poll)

    def alarm(self, title, condition=lambda alarm: alarm.active):
        status = self.until(lambda s: any(a.title == title and condition(a) for a in s.alarms))
        return next(alarm for alarm in status.alarms if alarm.title == title)

    def reading(self, name, condition):
        status = self.until(lambda s: any(r.name == name and condition(r) for r in s.readings))
        return next(reading for reading in status.readings if reading.name == name)

    def close(self):
        self._stop.set()
        self._thread.join()
        self.link.close()

    def session(self, index=-1):
        self.close()
        return Sessions(self.data_dir)[index]


@pytest.fixture
def engine(tmp_path):
    """Gives a function that starts an engine with these settings. The test's end stops it."""
    started = []

    def start(**settings):
        started.append(Engine(tmp_path, **settings))
        return started[-1]

    yield start
    for each in started:
        each.close()
