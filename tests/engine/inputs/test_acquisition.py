import threading
from contextlib import closing

import pytest

from inspector.domain.frames import Frame
from inspector.engine.inputs.acquisition import Acquisition
from tests.support import HandClock, Odometer, make_station, wait_for


class Counting:
    period_s, ended = 0.0, False

    def __init__(self, live):
        self.live = live
        self.reads = 0
        self.closed = threading.Event()

    def read(self):
        self.reads += 1
        self.ended = self.reads > 100
        return None if self.ended else Frame(self.reads - 1, None)

    def close(self):
        self.closed.set()


def acquiring(source, odometer=None, clock=None):
    cameras = make_station().cameras
    return closing(Acquisition(cameras, [source], odometer or Odometer(), clock or HandClock()))


@pytest.mark.parametrize(("live", "received"), [(True, 32), (False, 100)])
def test_live_sources_drop_and_file_sources_wait(live, received):
    with acquiring(source := Counting(live)) as frames:
        source.closed.wait(30 if live else 0.2)
        numbers = []
        while not frames.ended:
            numbers += [frame.number for frame in [frames.next(0.05)] if frame]
    assert numbers == list(range(received))


def test_files_wait_for_a_stopped_line():
    with acquiring(Counting(live=False), odometer := Odometer(m_per_s=0)) as frames:
        assert (frames.next(0.2), list(frames.faults())) == (None, [])
        odometer.m_per_s = 1
        assert frames.next(30).number == 0


def test_a_source_that_hangs_is_reported():
    source, clock, reading = Counting(live=True), HandClock(), threading.Event()
    source.read = lambda: reading.set() or (source.closed.wait(60) and None)
    with acquiring(source, clock=clock) as frames:
        reading.wait(30)
        clock.now += 6
        assert wait_for(lambda: list(frames.faults())) == [(0, "No frame for 6 s")]
        source.closed.set()
