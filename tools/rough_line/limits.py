"""What no station could know, given what its devices sent. The checks ask for nothing of this.

Only `hides_behind_namesake` has any bearing on the release of a bad coil.
"""

from itertools import product

from tools.rough_line.cameras import AREA_ROWS, LINE_ROWS
from tools.rough_line.scenario import (
    CAMERA_FAULTS,
    DURATION_S,
    ENGINE_FAULTS,
    FEED_FAULTS,
    ID_FAULTS,
    Episode,
)
from tools.rough_line.shift import Shift
from tools.rough_line.strip import ROW_M, Hole, TrueCoil

_BOUNDARY_M = 0.5  # A telegram's period and delay hide which coil this much strip belongs to.
_RECOVERY_S = 1.5  # After a disturbance, devices need this long to connect and to be believed.
_VIEW_M = AREA_ROWS * ROW_M
_BLIP_S = 2.3
_CATCH_UP_S = 15.5
_MAX_DELAY_S = 5.5
_DOWN = ("kill", "restart")
_HIDING_ID = (*FEED_FAULTS, *ID_FAULTS, *ENGINE_FAULTS)


class Limits:
    def __init__(self, shift: Shift) -> None:
        self._shift = shift
        self._scenario = shift.scenario
        self._strip = shift.strip
        feed = shift.scenario.feed
        self._has_steady_gauge = feed.has_gauge and not feed.gauge_resets

    def hides_behind_namesake(self, coil: TrueCoil) -> bool:
        """The station never heard of this coil, and the plant gave its id to another as well."""
        has_namesake = sum(other.id == coil.id for other in self._strip.coils) > 1
        was_running = coil is self._strip.coils[0] and self._scenario.feed.id_on_change
        return has_namesake and (was_running or coil not in self._shift.observed.announced)

    def was_misled(self, hole: Hole) -> bool:
        """The feed was wrong while no camera could show it, with this hole on its way."""
        return any(episode.overlaps(*self._journey_s(hole)) for episode in self._misleading())

    def was_misled_at(self, time_s: float) -> bool:
        return any(
            self.was_misled(hole) and time_s > self._journey_s(hole)[0]
            for hole in self._strip.holes
        )

    def could_be_marked(self, hole: Hole) -> bool:
        """Nothing failed while it passed the marker, and its place was measured until then."""
        seen_s, marked_s = self._journey_s(hole)
        at_marker = self._touching(hole.start_m + self._scenario.marker_m, 1.5, _RECOVERY_S)
        on_the_way = [e for e in self._scenario.disturbances if e.overlaps(seen_s - 2, marked_s)]
        kinds = {episode.kind for episode in on_the_way} - {*ID_FAULTS, "disk_fails"}
        if any(episode.kind not in (*ID_FAULTS, "disk_fails") for episode in at_marker):
            return False
        if not self._has_steady_gauge:
            pauses = self._scenario.episodes("feed_silent", "feed_late")
            return not kinds and not any(p.overlaps(seen_s - _CATCH_UP_S, marked_s) for p in pauses)
        earlier = self._scenario.episodes(*FEED_FAULTS)
        return not any(episode.start_s < marked_s for episode in earlier)

    def can_be_recognised(self, hole: Hole) -> bool:
        """A hole that passes a camera several times is known again only by its place."""
        passes_s = self._passes_s(hole, reach_m=1.0)
        guesses = self._misleading() + self._without_any_measure()
        if any(guess.overlaps(passes_s[0] - _RECOVERY_S, passes_s[-1]) for guess in guesses):
            return False
        if not self._has_steady_gauge and self._is_in_view_over_a_restart(hole):
            return False
        if not any(move.kind == "reverse" for move in self._scenario.moves):
            return True
        if self._is_at_a_turn(hole):
            return False
        hiding = self._scenario.episodes(*FEED_FAULTS)
        if any(camera.scan == "line" for camera in self._scenario.cameras):
            # Only its time of arrival says where a line-scan frame lies after a reversal.
            hiding += self._scenario.episodes("frames_late", "stall")
        if not self._has_steady_gauge:
            hiding += self._without_pictures()
        return not any(e.overlaps(passes_s[0] - _RECOVERY_S, passes_s[-1]) for e in hiding)

    def is_seen_whole(self, hole: Hole) -> bool:
        """Otherwise a part of it may lie in a gap, and its area is too small."""
        passes_s = self._passes_s(hole)
        hiding = self._scenario.episodes(*CAMERA_FAULTS, *ENGINE_FAULTS, "feed_scaled")
        return not any(e.overlaps(passes_s[0] - _RECOVERY_S, passes_s[-1] + 0.5) for e in hiding)

    def must_be_stored(self, hole: Hole) -> bool:
        """A kill may lose what was inspected just before it, unless an output has acted on it."""
        shown_s = self._shift.shown_at_s(hole.number)
        if shown_s is None:
            return False
        was_killed = any(0 <= end_s - shown_s < 0.15 for end_s in self._shift.observed.ended_s)
        return not was_killed or hole.number in self._shift.observed.stopped_for

    def coil_is_knowable(self, hole: Hole) -> bool:
        coil = self._strip.coil_at(hole.start_m)
        if min(hole.start_m - coil.start_m, coil.end_m - hole.start_m) < _BOUNDARY_M:
            return False
        return self._id_is_knowable(coil) and not self._was_misled_on(coil)

    def position_is_knowable(self, hole: Hole) -> bool:
        coil = self._strip.coil_at(hole.start_m)
        has_head = coil is not self._strip.coils[0]
        return self._scenario.feed.has_gauge and has_head and self.spacing_is_knowable(hole)

    def spacing_is_knowable(self, hole: Hole) -> bool:
        """The travel was measured, by a gauge or by a camera, up to this hole."""
        coil = self._strip.coil_at(hole.start_m)
        if self._was_misled_on(coil) or not self.can_be_recognised(hole):
            return False
        passes_s = self._passes_s(hole)
        if self._has_steady_gauge:
            return True
        head_s = min(self._strip.times_at(coil.start_m - 4), default=0.0)
        return not any(e.overlaps(head_s, passes_s[-1]) for e in self._without_pictures())

    def must_be_released(self, coil: TrueCoil) -> bool:
        """It is clean, has passed whole, and nothing went wrong while it was under a camera."""
        last_camera_m = max(camera.downstream_m for camera in self._scenario.cameras)
        has_passed = coil.end_m + last_camera_m < self._strip.travel_m(DURATION_S - 3)
        if coil is self._strip.coils[0] or not has_passed:
            return False
        low_m = coil.start_m - _BOUNDARY_M
        high_m = coil.end_m + _BOUNDARY_M
        if any(low_m < hole.start_m < high_m for hole in self._strip.holes):
            return False
        if self._shares_its_id(coil):
            return False
        start_s = self._strip.times_at(low_m - 1)[0]
        end_s = self._strip.times_at(high_m + last_camera_m + 1)[-1]
        # Until the next id has lasted, it may be a blip, and this coil may not have ended.
        settled_s = self._strip.times_at(coil.end_m)[-1] + _BLIP_S
        if self._may_start_earlier(coil) or self._follows_unheard_coil(coil):
            return False
        if self._is_named_at_a_later_change(coil) or self._may_end_lost_blank(coil):
            return False
        # Just before its head, the last id of a short run may have been a blip.
        unsure_s = self._strip.times_at(coil.start_m)[0] - _BLIP_S - _RECOVERY_S
        return not any(
            episode.overlaps(start_s - _RECOVERY_S, end_s)
            or (episode.kind in _HIDING_ID and episode.overlaps(unsure_s, settled_s))
            for episode in self._scenario.disturbances
            if self._can_hold(episode)
        )

    def _is_named_at_a_later_change(self, coil: TrueCoil) -> bool:
        """A blip gives its id between two later coils, where that looks like another part of it."""
        following = self._strip.coils[self._strip.coils.index(coil) + 1]
        return any(
            episode.kind == "id_blip" and coil.id in self._shift.observed.blip_ids
            for episode in self._touching(following.end_m, 0.3, _RECOVERY_S)
        )

    def _may_end_lost_blank(self, coil: TrueCoil) -> bool:
        """Its id is the first after an outage, which may have hidden the start of a blank."""
        if not self._scenario.feed.id_on_change:
            return False
        earlier = self._strip.coils[: self._strip.coils.index(coil)]
        heard = [other for other in earlier if other in self._shift.observed.announced]
        heard_s = min(self._strip.times_at(heard[-1].start_m), default=0.0) if heard else 0.0
        head_s = self._strip.times_at(coil.start_m)[0]
        losses = ("feed_silent", "feed_drops", "feed_late", "feed_garbled", *ENGINE_FAULTS)
        return any(
            loss.overlaps(heard_s - _RECOVERY_S, head_s)
            for loss in self._scenario.episodes(*losses)
        )

    def _follows_unheard_coil(self, coil: TrueCoil) -> bool:
        """After a time with no id, an id may be the running coil's own, and not a change."""
        before = self._strip.coils[self._strip.coils.index(coil) - 1]
        is_unheard = before not in self._shift.observed.announced
        return is_unheard and bool(self._scenario.episodes("id_blank"))

    def _may_start_earlier(self, coil: TrueCoil) -> bool:
        """After a pause, a feed may still be late, and a flaw lies in that length."""
        head_s = self._strip.times_at(coil.start_m)[0]
        pauses = self._scenario.episodes("feed_silent", "feed_late")
        if self._has_steady_gauge:
            # Unbroken pictures show at once whether a gauge is late.
            breaks = self._without_pictures() + list(self._scenario.moves)
            breaks += self._scenario.episodes("feed_scaled")
            pauses = [p for p in pauses if any(b.overlaps(p.start_s, p.end_s) for b in breaks)]
        if not any(pause.overlaps(head_s - _CATCH_UP_S, head_s) for pause in pauses):
            return False
        # The travel in the pause may have been a guess, so the present speed counts as well.
        by_speed_m = coil.start_m - _MAX_DELAY_S * self._strip.speed(head_s)
        earliest_m = min(self._strip.span_m(head_s - _MAX_DELAY_S, head_s)[0], by_speed_m)
        earliest_s = min([head_s - _MAX_DELAY_S, *self._strip.times_at(earliest_m)])
        has_hole = any(earliest_m < hole.start_m < coil.start_m for hole in self._strip.holes)
        if any(e.overlaps(head_s - _CATCH_UP_S, head_s) for e in self._without_any_measure()):
            return True  # The place of that gap is itself a guess.
        gaps = self._without_pictures() + self._scenario.episodes("feed_scaled")
        return has_hole or any(gap.overlaps(earliest_s, head_s) for gap in gaps)

    def position_tolerance_m(self, hole: Hole) -> float:
        """At high speed, half the travel between two telegrams takes up most of the 0.2 m."""
        head_s = self._strip.times_at(self._strip.coil_at(hole.start_m).start_m)[0]
        return max(0.2, self._strip.speed(head_s) * self._scenario.feed.period_s / 2 + 0.1)

    def _can_hold(self, episode: Episode) -> bool:
        """A failing output or disk costs no strip, unless the engine ends before it has saved."""
        if episode.kind == "disk_fails":
            ends_s = self._shift.observed.ended_s
            return any(episode.start_s <= end_s <= episode.end_s + 0.5 for end_s in ends_s)
        return episode.kind not in ("output_fails", "id_repeats")

    def _shares_its_id(self, coil: TrueCoil) -> bool:
        """A coil between two with the same id may be the middle of one coil."""
        coils = self._strip.coils
        index = coils.index(coil)
        around = [other.id for other in coils[index - 1 : index + 2]]
        return sum(other.id == coil.id for other in coils) > 1 or len(set(around)) < len(around)

    def _id_is_knowable(self, coil: TrueCoil) -> bool:
        """The feed gave the coil's id, at its head and up to its tail."""
        hiding: tuple[str, ...] = _HIDING_ID
        feed = self._scenario.feed
        if self._has_steady_gauge and len(self._scenario.disturbances) == 1:
            hiding = tuple(kind for kind in hiding if kind not in ("feed_late", "stall"))
        for place_m in (coil.start_m, coil.end_m):
            if any(e.kind in hiding for e in self._touching(place_m, 0.3, _RECOVERY_S)):
                return False
        if feed.id_on_change and self._shares_its_id(coil):
            return False  # If the id between the two is lost, they look like one coil.
        is_first = coil is self._strip.coils[0]
        if is_first and (feed.id_on_change or self._scenario.episodes(*_DOWN)):
            return False
        start_s = min(self._strip.times_at(coil.start_m), default=0.0)
        end_s = max(self._strip.times_at(coil.end_m), default=DURATION_S)
        blanks = self._scenario.episodes("id_blank")
        if feed.id_on_change:
            # The telegram that ends a blip is sent only once, and may be lost.
            losses = self._scenario.episodes(*FEED_FAULTS, *_DOWN)
            blips = self._scenario.episodes("id_blip")
            blanks += [b for b in blips if any(e.overlaps(b.end_s, b.end_s + 1) for e in losses)]
        return not any(blank.overlaps(start_s, end_s) for blank in blanks)

    def _misleading(self) -> list[Episode]:
        """The times in which the feed was wrong or absent, and no camera could stand in for it."""
        lies = self._scenario.episodes("feed_late", "feed_scaled")
        if self._scenario.feed.gauge_resets and self._scenario.disturbances:
            resets_s = (t for c in self._strip.coils for t in self._strip.times_at(c.end_m)[:1])
            lies += [Episode("gauge_reset", time_s, time_s) for time_s in resets_s]
        blind = self._without_pictures() + self._standstills()
        pairs = [
            (lie, other)
            for lie in lies
            for other in blind
            if lie.overlaps(other.start_s - 2 * _RECOVERY_S, other.end_s + _RECOVERY_S)
        ]
        # A new engine cannot tell that a camera's first picture is an old one.
        pairs += [
            (frozen, down)
            for frozen in self._scenario.episodes("frozen")
            for down in self._scenario.episodes(*_DOWN)
            if frozen.overlaps(down.end_s, down.end_s + _RECOVERY_S)
        ]
        return [
            Episode("misled", min(one.start_s, other.start_s), max(one.end_s, other.end_s) + 3)
            for one, other in pairs + self._unmeasured_reversals(lies)
        ]

    def _standstills(self) -> list[Episode]:
        """On a standing line, a line-scan camera is silent, and the same picture proves nothing."""
        if any(camera.scan == "area" and camera.has_noise for camera in self._scenario.cameras):
            return []
        return [move for move in self._scenario.moves if move.kind in ("stop", "reverse")]

    def _unmeasured_reversals(self, lies: list[Episode]) -> list[tuple[Episode, Episode]]:
        """A line-scan camera needs the feed, and all its frames on time, to follow a reversal."""
        if all(camera.scan == "area" for camera in self._scenario.cameras):
            return []
        faults = lies + self._scenario.episodes(*FEED_FAULTS) + self._without_pictures()
        return [
            (move, fault)
            for move in self._scenario.moves
            for fault in faults
            if move.kind == "reverse"
            and fault.overlaps(move.start_s - _RECOVERY_S, move.end_s + 2 * _RECOVERY_S)
        ]

    def _was_misled_on(self, coil: TrueCoil) -> bool:
        start_s = min(self._strip.times_at(coil.start_m), default=0.0)
        end_s = max(self._strip.times_at(coil.end_m + 5), default=DURATION_S)
        return any(episode.overlaps(start_s, end_s) for episode in self._misleading())

    def _without_any_measure(self) -> list[Episode]:
        """The pictures broke off while the feed was disturbed, so the next ones were guessed."""
        silences = self._scenario.episodes("feed_silent", "feed_drops")
        pairs = [
            *product(self._scenario.episodes(*FEED_FAULTS), self._without_pictures()),
            *product(silences, self._slow_line_scans()),
        ]
        return [
            Episode("guessed", blind.start_s, max(blind.end_s, feed.end_s) + _RECOVERY_S)
            for feed, blind in pairs
            if feed.overlaps(blind.start_s - _RECOVERY_S, blind.end_s + _RECOVERY_S)
        ]

    def _slow_line_scans(self) -> list[Episode]:
        """With no feed, a line-scan camera on a very slow line is taken for lost."""
        if any(camera.scan == "area" for camera in self._scenario.cameras):
            return []
        return [move for move in self._scenario.moves if move.kind in ("stop", "creep")]

    def _is_in_view_over_a_restart(self, hole: Hole) -> bool:
        """The line has moved by less than a picture, and no gauge says by how much."""
        return any(
            abs(self._strip.travel_m(down.end_s) - camera.downstream_m - hole.start_m) < _VIEW_M
            for down in self._scenario.episodes(*_DOWN)
            for camera in self._scenario.cameras
            if camera.side == hole.side
        )

    def _without_pictures(self) -> list[Episode]:
        return self._scenario.episodes(*CAMERA_FAULTS, *ENGINE_FAULTS)

    def _is_at_a_turn(self, hole: Hole) -> bool:
        """An encoder that counts both ways puts such a hole into one picture twice."""
        frame_m = LINE_ROWS * ROW_M
        for camera in self._scenario.cameras:
            if (camera.scan, camera.encoder, camera.side) != ("line", "both_ways", hole.side):
                continue
            for move in self._scenario.moves:
                turn_m = self._strip.span_m(move.start_s, move.end_s)[1] - camera.downstream_m
                if move.kind == "reverse" and abs(turn_m - hole.start_m) < frame_m:
                    return True
        return False

    def _passes_s(self, hole: Hole, reach_m: float = 0.0) -> list[float]:
        """The times at which it passes the cameras on its side."""
        return sorted(
            time_s
            for camera in self._scenario.cameras
            if camera.side == hole.side
            for offset_m in (0.0, reach_m)
            for time_s in self._strip.times_at(hole.start_m + camera.downstream_m + offset_m)
        )

    def _journey_s(self, hole: Hole) -> tuple[float, float]:
        """From its first pass of a camera to its last pass of the marker."""
        at_marker_s = self._strip.times_at(hole.start_m + self._scenario.marker_m + 1)
        return self._passes_s(hole)[0], at_marker_s[-1]

    def _touching(self, travel_m: float, reach_m: float, after_s: float) -> list[Episode]:
        """The disturbances during which, or just after which, the travel was near this value."""
        spans = (
            (episode, self._strip.span_m(episode.start_s - 0.1, episode.end_s + after_s))
            for episode in self._scenario.disturbances
        )
        return [e for e, (low_m, high_m) in spans if low_m - reach_m < travel_m < high_m + reach_m]
