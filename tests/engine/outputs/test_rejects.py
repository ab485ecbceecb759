"""The queue of rejects that are on their way to a marker."""

import pytest

from inspector.config.plant import OutputSignal
from inspector.engine.outputs.rejects import MarkerPlace, Reject, RejectQueue


def queue_with(*starts_m, distance_m=5.0, margin_m=0.5):
    queue = RejectQueue(OutputSignal(signal="reject", distance_m=distance_m, margin_m=margin_m), [])
    for start_m in starts_m:
        queue.add(Reject("", start_m, start_m + 0.02, "A", start_m, 0.0, start_m, start_m, 0.0))
    return queue


def marked_m(queue, runs_m, error_m=0.0):
    """Polls the queue at 1 m/s. Returns the runs at which the output is on."""
    polls = ((run_m, MarkerPlace(run_m, error_m, True, False)) for run_m in runs_m)
    return [run_m for run_m, marker in polls if queue.poll(marker, run_m)]


RUNS_M = [step / 10 for step in range(100)]


def test_rejects_that_are_added_out_of_order_leave_the_strip_between_them():
    queue = queue_with(8.05, 2.05, 5.05)
    expected = [
        run_m for run_m in RUNS_M if any(abs(run_m - at) < 0.5 for at in (2.05, 5.05, 8.05))
    ]
    assert (marked_m(queue, RUNS_M), queue.unmarked, queue.pending) == (expected, [], [])


def test_a_defect_between_two_polls_gets_the_shortest_pulse():
    queue = queue_with(2.05, margin_m=0.0)
    assert (marked_m(queue, RUNS_M), queue.unmarked) == ([2.1, 2.2, 2.3], [])


def test_a_defect_that_has_passed_the_marker_when_it_is_found_is_reported():
    queue = queue_with(2.05)
    assert (marked_m(queue, RUNS_M[22:]), len(queue.unmarked)) == ([], 1)


def test_with_no_distance_the_pulse_comes_at_once_for_the_plant_to_track():
    queue = queue_with(-3.0, distance_m=0.0)
    assert (marked_m(queue, RUNS_M), queue.unmarked) == ([0.0, 0.1, 0.2], [])


@pytest.mark.parametrize("error_m", [0.3, 20.0])
def test_no_pulse_is_given_at_a_place_that_is_a_guess(error_m):
    queue = queue_with(2.05)
    assert marked_m(queue, RUNS_M, error_m) == []
    for now in (10.0, 12.0):
        queue.tick(MarkerPlace(now, error_m, True, False), now)
    assert len(queue.unmarked) == 1


def test_a_write_that_the_device_refuses_is_no_mark():
    queue = queue_with(2.05)
    marked_m(queue, RUNS_M[:18])
    queue.set_failed(True)
    marked_m(queue, RUNS_M[18:])
    assert len(queue.unmarked) == 1


@pytest.mark.parametrize(("first_poll", "reported"), [(17, 0), (20, 1)])
def test_a_pulse_that_begins_just_before_the_defect_is_reported_too(first_poll, reported):
    queue = queue_with(2.05)
    assert 2.1 in marked_m(queue, RUNS_M[first_poll:])
    assert len(queue.unmarked) == reported
