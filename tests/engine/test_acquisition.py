import threading
from contextlib import closing

import pytest

from inspector.domain.frames import Frame
from inspector.engine.acquisition import Acquisition
from tests.support import wait_for


class Counting:
    period_s = 0.0

    def __init__(self, live):
        self.live = live
        self.numbers = iter(range(100))
        self.closed = threading.Event()

    def read(self):
        return next((Frame(number, None) for number in self.numbers), None)

    def close(self):
        self.closed.set()


@pytest.mark.parametrize(("live", "received"), [(True, 32), (False, 100)])
def test_live_sources_drop_and_file_sources_wait(live, received):
    with closing(Acquisition(source := Counting(live))) as frames:
        source.closed.wait(30 if live else 0.2)
        numbers = []
        while not frames.ended:
            numbers += [frame.number for frame in [frames.next(0.05)] if frame]
    assert numbers == list(range(received))


def test_a_source_that_hangs_is_reported():
    source = Counting(live=True)
    source.read = lambda: source.closed.wait(60) and None
    with closing(Acquisition(source)) as frames:
        assert wait_for(lambda: frames.fault).startswith("No frame for")
        source.closed.set()
