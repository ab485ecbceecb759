"""Runs a seed, and tells what happened in it."""

import logging
import tempfile
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from tools.rough_line.checks import Complaint, Outcome
from tools.rough_line.scenario import Scenario, choose_scenario
from tools.rough_line.shift import Shift
from tools.rough_line.station import SHIFT_STARTS_AT


@dataclass(frozen=True)
class Result:
    seed: int
    complaints: tuple[Complaint, ...]
    story: str
    counts: dict[str, int]  # How much each check had to look at.


def run_seed(seed: int) -> Result:
    return run_scenario(choose_scenario(seed))


def run_scenario(scenario: Scenario) -> Result:
    try:
        outcome = outcome_of(scenario)
    except Exception:  # A crash is a failure of this seed, and the other seeds still have to run.
        complaint = Complaint("crash", traceback.format_exc())
        story = f"Seed {scenario.seed}: {scenario}\nWRONG: crash: {complaint.text}"
        return Result(scenario.seed, (complaint,), story, {})
    complaints = tuple(outcome.complaints())
    lines = [*_truth(outcome.shift), *_what_the_station_did(outcome)]
    lines += [f"WRONG: {complaint.rule}: {complaint.text}" for complaint in complaints]
    return Result(scenario.seed, complaints, "\n".join(lines), _counts(outcome))


def outcome_of(scenario: Scenario) -> Outcome:
    cv2.setNumThreads(0)
    logging.disable(logging.ERROR)  # The story tells of every alarm.
    try:
        with tempfile.TemporaryDirectory() as folder:
            shift = Shift(scenario, Path(folder))
            shift.run()
            return Outcome(shift)
    finally:
        logging.disable(logging.NOTSET)


def _counts(outcome: Outcome) -> dict[str, int]:
    limits = outcome.limits
    found = [hole for hole in outcome.strip.holes if outcome.defects[hole.number]]
    on_known_coil = [hole for hole in found if limits.coil_is_knowable(hole)]
    return {
        "holes": len(outcome.strip.holes),
        "holes found": len(found),
        "holes checked for a mark or an alarm": sum(not limits.was_misled(h) for h in found),
        "holes that had to be marked": sum(map(limits.could_be_marked, found)),
        "holes checked for their coil": len(on_known_coil),
        "holes checked for their position": sum(map(limits.position_is_knowable, on_known_coil)),
        "coils that had to be released": sum(map(limits.must_be_released, outcome.strip.coils)),
        "welds found": len(outcome.seams),
    }


def _truth(shift: Shift) -> Iterator[str]:
    scenario = shift.scenario
    strip = shift.strip
    yield f"Seed {scenario.seed}: {scenario.m_per_s} m/s, clock step {scenario.clock_step_s} s"
    yield f"  Marker at {scenario.marker_m} m, with a margin of {scenario.margin_m} m"
    for plan in filter(None, (*scenario.cameras, scenario.feed, scenario.welds)):
        yield f"  {plan}"
    yield "  Coils: " + ", ".join(f"{coil.id} from {coil.start_m:.2f} m" for coil in strip.coils)
    for hole in strip.holes:
        yield f"  Hole {hole.number} at {hole.start_m:.2f} m, {hole.side}, column {hole.column}"
    for punch in strip.punches.values():
        yield f"  Hole {punch.number} at {punch.start_m:.2f} m is punched"
    for episode in sorted((*scenario.moves, *scenario.disturbances), key=lambda e: e.start_s):
        low_m, high_m = strip.span_m(episode.start_s, episode.end_s)
        when = f"{episode.start_s:.2f} to {episode.end_s:.2f} s ({low_m:.1f} to {high_m:.1f} m)"
        amount = f" {episode.amount}" if episode.amount else ""
        camera = "" if episode.camera is None else f", camera {episode.camera}"
        yield f"  {when}: {episode.kind}{amount}{camera}"


def _what_the_station_did(outcome: Outcome) -> Iterator[str]:
    yield "The station:"
    for record in outcome.records.values():
        coil = record.coil
        reasons = "; ".join(record.judgement.reasons)
        yield f"  Coil {coil.id}, {coil.length_m:.2f} m: {record.verdict}. {reasons}"
    for number, defects in sorted(outcome.defects.items()):
        for defect in defects:
            owner = outcome.records.get(defect.coil_key)
            name = owner.coil.id if owner else "no coil"
            place = f"{defect.position_m:.2f} m of {name}"
            yield f"  Hole {number} is {defect.type} {defect.id}, at {place}"
    for pulse in outcome.shift.observed.pulses:
        yield f"  {pulse.started_s:.2f} s: marks {pulse.low_m:.2f} to {pulse.high_m:.2f} m"
    for event in outcome.events:
        yield f"  {event.time - SHIFT_STARTS_AT:.2f} s: {event.alarm.title}: {event.alarm.detail}"
