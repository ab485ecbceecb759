"""The run that is under the first camera, and how well it is known."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from inspector.engine.tracking.motion.feed_timing import FeedTiming
from inspector.engine.tracking.motion.gauge import MAX_ACCELERATION_M_PER_S2, Gauge, GaugeState
from inspector.engine.tracking.motion.plant_motion import STOPPED_M_PER_S, PlantMotion
from inspector.engine.tracking.motion.speed_check import Mismatch, SpeedCheck, TravelSample
from inspector.engine.tracking.motion.travel_history import TravelHistory

SAME_ERROR_M = 0.05
DISPUTE_S = 0.3  # An image that contradicts the travel is believed after this long.
_STALL_S = 0.5
_SETTLE_S = 0.5  # After a stall, old telegrams and frames come out of buffers for this long.
_CARRIED_SPEED_S = 3.0
_SPEED_ACCURACY = 0.02
_SCALE_ACCURACY = 0.025
_IMAGE_SPEED_ACCURACY = 0.4
_IMAGE_SPEED_AGE_S = 0.2  # It is a mean over the last few images.
_MAX_GOOD_DRIFT_M = 0.2
_GAUGE_PROOF_M = 2.0
_MAX_SPEED_LEAP_M_PER_S = 3.0
_SPEEDS_DIFFER_S = 0.35
_UNSEEN_RESET_M = 10.0
_MIN_OUTAGE_S = 1.0
_QUIET_GAUGE_S = 0.2
_BURST_S = 0.1
_REVERSING_M_PER_S = -0.01


class StripKind(Enum):
    REAL = auto()
    SIMULATED = auto()  # The simulator follows the travel, so the travel is never wrong.
    PLAYED = auto()  # Files wait for the engine, so only their frames move the strip.


@dataclass(frozen=True)
class TravelState:
    head_m: float = 0.0
    m_per_s: float | None = None
    error_m: float = 0.0
    has_feed: bool = False
    gauge: GaugeState = field(default_factory=GaugeState)
    gauge_zero_m: float | None = None
    gauge_error_m: float = 0.0


class CameraTravel(NamedTuple):
    """What a camera's unbroken chain of frames says that `head_m` was at one moment."""

    at_s: float
    head_m: float
    error_m: float
    is_confirmed: bool  # False if the chain may have a break that the images do not show.
    is_on_time: bool  # False while its frames may be coming out of a buffer.
    m_per_s: float | None
    interval_s: float  # How long the next image may take.
    speed_interval_s: float  # The longest time between two of the images that gave the speed.


class Travel:
    """Combines the gauge, the images and the speed.

    The gauge leads while the images agree with it. An unbroken chain of frames overrules it,
    since a feed can be late or wrongly scaled. The speed carries either on until the next value.
    Call `advance` before anything else, whenever time has passed.
    """

    def __init__(
        self,
        kind: StripKind,
        nominal_m_per_s: float,
        saved: TravelState,
        saved_s: float,
        now_s: float,
    ) -> None:
        self.kind = kind
        self.plant = PlantMotion(Gauge(saved.gauge, saved_s))
        self.speed_check = SpeedCheck()
        self.has_feed = saved.has_feed  # Whether the plant has ever given a speed or a position.
        self.gauge_leads = False
        self.guessed_s = -math.inf  # When the speed last had to be guessed.
        self.reversed_s = -math.inf  # When the line was last seen to reverse.
        self.stalled_s = (-math.inf, -math.inf)  # When the engine's last stall began and ended.
        self._moving_m_per_s = nominal_m_per_s
        self._carried = (now_s + _CARRIED_SPEED_S, saved.m_per_s)
        self._images: CameraTravel | None = None
        self._history = TravelHistory(saved_s, saved.m_per_s or 0.0)
        self._plant_m = 0.0
        self._offset_m = saved.head_m
        self._gauge_zero_m = saved.gauge_zero_m  # The head, less the gauge's value.
        self._gauge_error_m = saved.gauge_error_m
        self._gauge_doubted: tuple[float, float] | None = None  # At which head, and its zero then.
        self._base_error_m = saved.error_m
        self._is_confirmed = False
        self._guessed_m = 0.0  # Since the last fix: the error from time with no speed,
        self._by_speed_m = 0.0  # and the travel that only the speed gave.
        self._unmeasured_s = 0.0
        self._disputed_s: float | None = None
        self._disputed_m = 0.0
        self._speeds_agreed_s = now_s
        self._leapt_s = -math.inf  # When the feed last changed faster than any line can.
        self._burst = (-math.inf, 0.0)  # When the latest gauge values began, and the offset then.
        self.advance(now_s)
        self.stalled_s = (-math.inf, -math.inf)

    @property
    def state(self) -> TravelState:
        return TravelState(
            head_m=self.head_m,
            m_per_s=self.m_per_s,
            error_m=self.error_m,
            has_feed=self.has_feed,
            gauge=self.plant.gauge.state,
            gauge_zero_m=self._gauge_zero_m,
            gauge_error_m=self._gauge_error_m,
        )

    @property
    def now_s(self) -> float:
        return self._history.now_s

    @property
    def head_m(self) -> float:
        return self._history.travel_m + self._offset_m

    def head_at(self, time_s: float) -> float:
        return self._history.at(time_s) + self._offset_m

    @property
    def m_per_s(self) -> float:
        """The best speed that there is, which may be a guess."""
        return self._history.m_per_s

    @property
    def drift_m(self) -> float:
        """The part of `error_m` that has been added since the last gauge value or image."""
        return self._guessed_m + _SPEED_ACCURACY * abs(self._by_speed_m)

    @property
    def error_m(self) -> float:
        return self._base_error_m + self.drift_m

    @property
    def tolerance_m(self) -> float:
        """Two devices can differ by this much, since their messages are not timed exactly."""
        return 0.15 + 0.04 * abs(self.m_per_s)

    @property
    def is_settled(self) -> bool:
        """False while devices contradict each other, or may be giving old news."""
        unsettled_s = max(self.stalled_s[1], self._leapt_s)
        return self._disputed_s is None and self.now_s > unsettled_s + _SETTLE_S

    @property
    def disputed_m(self) -> float:
        """How much further on a camera says that the strip is, while it is not yet believed."""
        return 0.0 if self._disputed_s is None else self._disputed_m

    @property
    def is_contradicted(self) -> bool:
        """Whether the images have disagreed for a while with a feed that seems to work."""
        is_lasting = self._disputed_s is not None and self.now_s - self._disputed_s >= DISPUTE_S / 2
        is_calm = self.now_s > self.stalled_s[1] + _SETTLE_S
        return is_lasting and is_calm and self.plant.is_current(self.now_s)

    @property
    def is_measured(self) -> bool:
        return self.plant.is_current(self.now_s) and not self.speed_check.is_doubted

    @property
    def is_known(self) -> bool:
        """Whether waiting for a device would bring no better `head_m`."""
        if not self.is_settled:
            return False
        if self.has_gauge:
            return self.error_m <= self._gauge_error_m + _MAX_GOOD_DRIFT_M + SAME_ERROR_M
        return self.is_measured or self._sees_images or not self.has_feed

    @property
    def is_followed(self) -> bool:
        """Whether the travel since the last image has been measured, or can only be assumed."""
        return self.is_known and (self._guessed_m <= _MAX_GOOD_DRIFT_M or not self.has_feed)

    @property
    def late_m(self) -> float:
        """The strip may be this much further on than a late gauge says."""
        return self.plant.gauge_timing.behind_s * max(abs(self.m_per_s), 1.0)

    @property
    def may_improve(self) -> bool:
        """Whether a gauge or a camera may yet take away some of `error_m`."""
        if self.has_gauge:
            return self.error_m > self._gauge_error_m + _MAX_GOOD_DRIFT_M
        return self.drift_m > _MAX_GOOD_DRIFT_M

    @property
    def has_gauge(self) -> bool:
        return self._gauge_zero_m is not None

    @property
    def gauge_zero_m(self) -> float:
        return self._gauge_zero_m or 0.0

    def advance(self, now_s: float) -> None:
        elapsed_s = now_s - self.now_s
        if elapsed_s > 0:
            if self.kind is StripKind.REAL:
                self._add_drift(elapsed_s)
            self._plant_m += (self.plant.m_per_s or 0.0) * elapsed_s
            self._history.advance(now_s)
        timing = self.plant.gauge_timing
        if timing.is_silent(now_s) or now_s - self.plant.gauge.heard_s > timing.max_interval_s:
            self.gauge_leads = False
        self._choose_speed()

    def read_speed(self, m_per_s: float, timing: FeedTiming) -> None:
        self.has_feed = True
        self.plant.read_speed(self.now_s, m_per_s, timing)
        self._choose_speed()

    def tick(self) -> None:
        """Takes the silence of a gauge that reports only changes for a stop."""
        gauge = self.plant.gauge
        timing = self.plant.gauge_timing
        is_quiet = not timing.is_regular and self.now_s - gauge.heard_s > _QUIET_GAUGE_S
        if is_quiet and gauge.value_m is not None and gauge.m_per_s is not None:
            gauge.note_silence(self.now_s)

    def read_gauge(self, value_m: float, timing: FeedTiming) -> float | None:
        """Returns the head that this value means, however late it has come, if that is known."""
        self.has_feed = True
        silent_s = self.now_s - self.plant.gauge.heard_s
        reading = self.plant.read_gauge(self.now_s, value_m, timing)
        self._choose_speed()
        if reading is None or self.kind is StripKind.PLAYED:
            return None
        if reading.is_reset or self._gauge_zero_m is None or self._was_reset(value_m, silent_s):
            self._zero_gauge(value_m)
            if timing.behind_s:
                self._gauge_doubted = (self.head_m, self.gauge_zero_m)  # This value may be old.
            return None
        is_on_trial = self._gauge_doubted is not None and self._sees_images
        if is_on_trial or self.speed_check.is_doubted:
            self._prove_gauge(value_m, timing)
            return None
        gauged_m = value_m + self._gauge_zero_m
        if self._images_are_better(gauged_m, timing):
            self.gauge_leads = False
            if timing.behind_s and not self._could_be_late(gauged_m, timing.behind_s):
                timing.give_up_waiting()
            if not timing.behind_s:
                self._prove_gauge(value_m, timing)
                return None
        else:
            error_m = self._gauge_error_m + self.late_m if self.kind is StripKind.REAL else 0.0
            self._fix(gauged_m - self._history.travel_m, error_m)
            self._check_burst()
            self.gauge_leads = True
            self._is_confirmed = False
        return gauged_m

    def see(self, camera: CameraTravel) -> Mismatch | None:
        """Takes the leading camera's latest image."""
        if camera.m_per_s is not None:
            self._images = camera
            difference = abs(camera.m_per_s - (self.plant.m_per_s or 0.0))
            is_coarse = camera.speed_interval_s > _SPEEDS_DIFFER_S  # It is a long mean.
            if self.gauge_leads or is_coarse or difference <= 0.3 + 0.2 * abs(camera.m_per_s):
                self._speeds_agreed_s = camera.at_s
            self._choose_speed()
        deviation_m = camera.head_m - self.head_at(camera.at_s)
        agrees = abs(deviation_m) <= self.tolerance_m
        is_trusted = camera.is_confirmed or bool(self.plant.gauge_timing.behind_s)
        is_firm = is_trusted and camera.error_m <= self._gauge_error_m + SAME_ERROR_M
        if is_firm and agrees and self.gauge_leads and not self.plant.gauge_timing.behind_s:
            # The images have shown the gauge to be as good as they are.
            self._gauge_error_m = self._base_error_m = min(self._gauge_error_m, camera.error_m)
        is_better = is_firm and camera.error_m < self._base_error_m - SAME_ERROR_M
        is_outranked = not camera.is_confirmed and self._outranks_images(deviation_m)
        if is_outranked or (self.gauge_leads and (not is_firm or (agrees and not is_better))):
            self._disputed_s = None
        elif self._is_believed(camera, deviation_m):
            since_m = abs(self.head_m - self.head_at(camera.at_s))
            guessed_since_m = min(self._guessed_m, since_m)  # The image may not be a new one.
            self._fix(self._offset_m + deviation_m, camera.error_m)
            self._guessed_m = guessed_since_m
            self.gauge_leads = False
            self._is_confirmed = camera.is_confirmed
        return self._check_speed(camera)

    def _outranks_images(self, deviation_m: float) -> bool:
        """Whether the speed has been followed too closely for images to be this far behind."""
        is_behind = deviation_m < -self.tolerance_m
        return is_behind and not self.has_gauge and self.drift_m < min(-deviation_m / 2, 0.5)

    def follow(self, head_m: float) -> None:
        """Moves the head to the last frame of a file. Files wait for the engine."""
        self._fix(head_m - self._history.travel_m, 0.0)

    def lose_images(self) -> None:
        """Notes that the leading camera's chain of frames is broken."""
        self._disputed_s = None
        self.speed_check.interrupt()

    def trust_speed(self) -> None:
        """Takes the speed as exact, because the images have no detail that could check it."""
        self._by_speed_m = 0.0
        if not self.has_feed and self._images is None:
            self._guessed_m = 0.0
            self._unmeasured_s = 0.0

    def doubt(self, length_m: float) -> None:
        """Adds to the error, because the strip may have moved this much further than is known."""
        self._base_error_m += length_m
        self._gauge_error_m += length_m

    def doubt_unseen_reset(self) -> None:
        """Doubts a gauge that is reset for each coil, after a change of coil during an outage."""
        if self.plant.gauge.has_been_reset and self.gauge_leads and not self._sees_images:
            self.doubt(_UNSEEN_RESET_M)

    @property
    def _sees_images(self) -> bool:
        last = self._images
        return last is not None and self.now_s - last.at_s <= 1.5 * last.interval_s

    def _add_drift(self, elapsed_s: float) -> None:
        is_stall = elapsed_s > _STALL_S
        if is_stall:
            self.stalled_s = (self.now_s, self.now_s + elapsed_s)
        if self.is_measured and not is_stall:
            self._by_speed_m += self.m_per_s * elapsed_s
            self._unmeasured_s = 0.0
        else:
            speed_error = MAX_ACCELERATION_M_PER_S2 * (self._unmeasured_s + elapsed_s / 2)
            if self._sees_images and not is_stall:
                speed_error += MAX_ACCELERATION_M_PER_S2 * _IMAGE_SPEED_AGE_S
                # The next image is not overdue yet, so the speed cannot be far off.
                speed_error = min(speed_error, _IMAGE_SPEED_ACCURACY * abs(self.m_per_s))
            elif self.plant.m_per_s is None or self.speed_check.is_doubted:
                speed_error += abs(self.m_per_s)  # The speed is only assumed.
            self._guessed_m += speed_error * elapsed_s
            if is_stall or not self._sees_images:
                self.guessed_s = self.now_s + elapsed_s
            self._unmeasured_s += elapsed_s
        if is_stall or not self.plant.is_current(self.now_s):
            self.speed_check.interrupt()

    def _choose_speed(self) -> None:
        """Chooses the best speed. A lost speed is never a stop, unless the images show one."""
        plant_m_per_s = self.plant.m_per_s
        images = self._images
        carried_until_s, carried_m_per_s = self._carried
        if self.kind is StripKind.PLAYED:
            m_per_s = 0.0
        elif images and self._sees_images and not self._is_plant_speed_best(images):
            m_per_s = images.m_per_s or 0.0
        elif plant_m_per_s is not None and not self.speed_check.is_doubted:
            m_per_s = plant_m_per_s
        elif carried_m_per_s is not None and self.now_s < carried_until_s:
            m_per_s = carried_m_per_s
        else:
            m_per_s = self._moving_m_per_s
        if m_per_s >= STOPPED_M_PER_S:
            self._moving_m_per_s = max(m_per_s, 1 / 60)
        if m_per_s < _REVERSING_M_PER_S:
            self.reversed_s = self.now_s
        has_leapt = abs(m_per_s) - abs(self.m_per_s) > _MAX_SPEED_LEAP_M_PER_S
        if has_leapt and self.kind is StripKind.REAL:
            self._leapt_s = self.now_s
        self._history.m_per_s = m_per_s

    def _is_plant_speed_best(self, images: CameraTravel) -> bool:
        return self.is_measured and images.at_s - self._speeds_agreed_s <= _SPEEDS_DIFFER_S

    def _fix(self, offset_m: float, error_m: float) -> None:
        self._offset_m = offset_m
        self._base_error_m = error_m
        self._guessed_m = 0.0
        self._by_speed_m = 0.0
        self._unmeasured_s = 0.0

    def _check_burst(self) -> None:
        """Notices a late feed that catches up. It moves the head in many small steps at once."""
        began_s, offset_m = self._burst
        if self.now_s - began_s > _BURST_S:
            self._burst = (self.now_s, self._offset_m)
        elif abs(self._offset_m - offset_m) > 2 * self.tolerance_m and self._sees_images:
            self._leapt_s = self.now_s

    def _is_believed(self, camera: CameraTravel, deviation_m: float) -> bool:
        agrees = abs(deviation_m) <= self.tolerance_m
        if agrees and (camera.is_on_time or self.drift_m <= _MAX_GOOD_DRIFT_M):
            self._disputed_s = None
            return True
        if self._disputed_s is None:
            self._disputed_s = self.now_s
        self._disputed_m = deviation_m
        if camera.is_on_time and self.now_s - self._disputed_s >= DISPUTE_S:
            self._disputed_s = None
            return True
        return False

    def _check_speed(self, camera: CameraTravel) -> Mismatch | None:
        if not camera.is_on_time or camera.m_per_s is None:
            return None
        plant_m = self._plant_m - (self.plant.m_per_s or 0.0) * (self.now_s - camera.at_s)
        return self.speed_check.compare(TravelSample(camera.head_m, plant_m, camera.m_per_s))

    def _could_be_late(self, gauged_m: float, behind_s: float) -> bool:
        """Whether the strip was at this place at some time within the feed's delay."""
        past_m = [self.head_at(self.now_s - share * behind_s) for share in (0, 0.4, 0.8, 1.2)]
        slack_m = 2 * self.tolerance_m
        return min(past_m) - slack_m <= gauged_m <= max(past_m) + slack_m

    def _was_reset(self, value_m: float, silent_s: float) -> bool:
        """Whether the gauge was reset during an outage. Its new value may look plausible."""
        has_leapt = abs(value_m + self.gauge_zero_m - self.head_m) > self.tolerance_m
        may_be_reset = self.plant.gauge.has_been_reset and silent_s > _MIN_OUTAGE_S
        return has_leapt and may_be_reset and self._sees_images

    def _images_are_better(self, gauged_m: float, timing: FeedTiming) -> bool:
        is_trusted = self._is_confirmed or bool(timing.behind_s)
        is_firm = is_trusted and self.error_m <= self._gauge_error_m + _MAX_GOOD_DRIFT_M
        if not (is_firm and self._sees_images):
            return False
        difference_m = abs(gauged_m - self.head_m)
        agrees = difference_m <= 0.6 * self.tolerance_m
        late_m = timing.behind_s * abs(self.m_per_s)
        # Over a long pause, the camera's own error of scale adds up to a small difference.
        is_near = agrees or difference_m <= min(_SCALE_ACCURACY * late_m, 2 * self.tolerance_m)
        if is_near and late_m > 1.2 * self.tolerance_m and self.is_settled:
            timing.confirm_on_time()  # A late gauge would be further behind the images.
        return not agrees or bool(timing.behind_s)

    def _zero_gauge(self, value_m: float) -> None:
        self._gauge_zero_m = self.head_m - value_m
        self._gauge_error_m = self.error_m
        self.gauge_leads = False

    def _prove_gauge(self, value_m: float, timing: FeedTiming) -> None:
        """Lets a gauge that was wrong lead again, once it has kept step with the images."""
        self._zero_gauge(value_m)
        head_m, zero_m = self._gauge_doubted or (self.head_m, math.inf)
        if abs(self.gauge_zero_m - zero_m) > self.tolerance_m or timing.behind_s:
            self._gauge_doubted = (self.head_m, self.gauge_zero_m)
        elif abs(self.head_m - head_m) >= _GAUGE_PROOF_M:
            self._gauge_doubted = None
