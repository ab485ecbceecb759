"""Follows the strip's edges and ends, to find a tear or a side that has gone dark."""

from dataclasses import dataclass

from inspector.domain.findings import Findings
from inspector.domain.pixels import Floats, Span
from inspector.vision.health.continuity import has_gone_dark, shows_same_strip
from inspector.vision.health.lanes import MIN_COLUMNS
from inspector.vision.health.reference import SavedEdges

MAX_WIDTH_CHANGE = 0.04  # This is a share of the strip's width.
MIN_CHANGE_SHARE = 0.015  # This is a share of the image's width.
MIN_CHANGE_PX = 3
# After this many frames of one width, the images are taken to show one strip.
MIN_STEADY_FRAMES = 20
MIN_STEADY_EDGE_FRAMES = 4  # This holds if an edge is in view.
MIN_RECOVERY_FRAMES = 200  # This holds if unrelated images have been seen.
MIN_WIDER_FRAMES = 3
# The width of a strip does not change, but one edge alone moves when the strip wanders.
WIDTH_FOLLOW_RATE = 0.05
EDGE_FOLLOW_RATE = 0.3
MIN_SYMMETRY = 0.25  # A narrower strip loses at least this share of the change at each side.
MIN_DARK_SIDE_ROWS = 512


@dataclass(frozen=True)
class Tear:
    """Says that strip is missing from `run_m` on. `lost_px` is None for the whole width."""

    run_m: float
    lost_px: float | None


@dataclass(frozen=True)
class EdgeFrame:
    """Holds what an `EdgeMonitor` has to know about one frame."""

    findings: Findings
    run_m: float
    end_m: float
    is_near_boundary: bool
    starts_coil: bool
    has_expected_width: bool
    is_getting_dark: bool  # Some lanes were already darker than their reference.


@dataclass(eq=False)
class _Narrowing:
    tear: Tear
    rows: int = 0
    is_reported: bool = False


class EdgeMonitor:
    """Compares the strip's edges in each frame with those in the frames before it.

    It needs no warm-up on real strip, because one frame there looks like the one before it.
    Unrelated images do not, and their widths are compared only after a long steady run.
    `dark_side` holds the columns that stay dark after one edge has moved in. It is not thread-safe.
    """

    def __init__(
        self, saved: SavedEdges, boundary_delay_m: float, *, may_be_close_ups: bool
    ) -> None:
        self._may_be_close_ups = may_be_close_ups
        self.dark_side: Span | None = saved.dark_side
        self._delay_m = boundary_delay_m
        self._left = saved.left
        self._right = saved.right
        self._steady_frames = saved.steady_frames
        self._is_erratic = saved.is_erratic
        self._ended_dark = saved.ended_dark
        self._profile: Floats | None = None  # It is from the last frame of the usual width.
        self._edge_frames = 0  # This counts the steady frames in a row with an edge in view.
        self._wider_frames = 0
        self._narrowing: _Narrowing | None = None
        self._boundary_loss: Tear | None = None  # This much width was lost near a coil boundary.
        self._last_run_m: float | None = None  # This is where the last frame with steel began.
        self._was_empty = False

    def saved(self) -> SavedEdges:
        return SavedEdges(
            left=self._left,
            right=self._right,
            steady_frames=self._steady_frames,
            is_erratic=self._is_erratic,
            dark_side=self.dark_side,
            ended_dark=self._ended_dark,
        )

    @property
    def narrow_from_m(self) -> float | None:
        return self._narrowing.tear.run_m if self._narrowing else None

    def check(self, frame: EdgeFrame) -> Tear | None:
        """Takes the next frame, and returns a tear if it shows one. Each is returned only once."""
        if not frame.findings.strip_px:
            self._was_empty = True
            if frame.starts_coil:
                self._ended_dark = False
                self._last_run_m = None
            return self._end_narrowing()
        broken = self._find_break(frame)
        dip = self._find_dip(frame)
        narrowed = self._find_narrowing(frame)
        if self._narrowing is None and not self._wider_frames:
            self._profile = frame.findings.profile
        self._ended_dark = frame.findings.ends_dark
        self._last_run_m = frame.run_m
        self._was_empty = False
        return broken or dip or narrowed

    def _find_break(self, frame: EdgeFrame) -> Tear | None:
        """Finds darkness across the whole width, with steel before it and after it."""
        findings = frame.findings
        if self._last_run_m is None or not (self._ended_dark or findings.starts_dark):
            return None
        left, right = findings.strip_columns
        width_changed = abs(right - left - self._width) > self._tolerance(findings)
        # The tail of one coil and the head of the next look the same as a break.
        if frame.starts_coil or (frame.is_near_boundary and width_changed):
            return None
        crosses_border = self._was_empty or (self._ended_dark and findings.starts_dark)
        if crosses_border or self._is_continuous(frame.findings):
            return Tear(self._last_run_m if self._ended_dark else frame.run_m, None)
        return None

    def _find_dip(self, frame: EdgeFrame) -> Tear | None:
        """Finds strip that narrows and widens again near a boundary. A new coil changes once."""
        left, right = frame.findings.strip_columns
        lost_px = self._width - (right - left)
        tolerance = self._tolerance(frame.findings)
        loss = self._boundary_loss
        if loss and lost_px < -tolerance:
            self._boundary_loss = None
            return loss
        if not frame.is_near_boundary:
            self._boundary_loss = None
        elif loss is None and lost_px > tolerance and self._steady_frames >= MIN_STEADY_EDGE_FRAMES:
            self._boundary_loss = None if self._is_erratic else Tear(frame.run_m, lost_px)
        return None

    def _find_narrowing(self, frame: EdgeFrame) -> Tear | None:
        """Finds strip that becomes narrower away from a coil boundary."""
        left, right = frame.findings.strip_columns
        tolerance = self._tolerance(frame.findings)
        lost_px = self._width - (right - left)
        if frame.is_near_boundary and not self._keeps_dark_side(frame):
            self._adopt(left, right, is_steady=abs(lost_px) <= tolerance)
            self._is_erratic = False
            return None
        if lost_px <= tolerance and not self._keeps_dark_side(frame):
            tear = self._end_narrowing()
            self._follow(frame.findings, is_wider=lost_px < -tolerance)
            return tear
        if self._narrowing is None:
            is_known = self.dark_side is not None  # It was reported before a restart.
            if not is_known and not self._is_continuous(frame.findings):
                self._adopt(left, right, is_steady=False)
                self._is_erratic = True
                return None
            if not (is_known or frame.is_getting_dark or self._has_gone_dark(frame.findings)):
                return None
            self._narrowing = _Narrowing(Tear(frame.run_m, lost_px), is_reported=is_known)
        return self._continue_narrowing(self._narrowing, frame)

    def _continue_narrowing(self, narrowing: _Narrowing, frame: EdgeFrame) -> Tear | None:
        """Reports the tear once no new coil can explain it, and then looks for a dark side."""
        narrowing.rows += frame.findings.shape[0]
        if frame.end_m - narrowing.tear.run_m < self._delay_m and not narrowing.is_reported:
            return None
        tear = None if narrowing.is_reported else narrowing.tear
        narrowing.is_reported = True
        if narrowing.rows < MIN_DARK_SIDE_ROWS and self.dark_side is None:
            return tear
        left, right = frame.findings.strip_columns
        lost_left = left - self._left
        lost_right = self._right - right
        is_symmetric = min(lost_left, lost_right) > MIN_SYMMETRY * (lost_left + lost_right)
        if frame.has_expected_width or (is_symmetric and self.dark_side is None):
            self._adopt(left, right, is_steady=False)
        elif self.dark_side is None and lost_left > lost_right:
            self.dark_side = (round(self._left), left)
        elif self.dark_side is None:
            self.dark_side = (right, round(self._right))
        return tear

    def _keeps_dark_side(self, frame: EdgeFrame) -> bool:
        """Says whether the dark side is still there. A new coil does not move a lamp's border."""
        if self.dark_side is None or frame.has_expected_width:
            return False
        left, right = frame.findings.strip_columns
        first, last = self.dark_side
        distance = min(abs(left - last), abs(right - first))
        return distance <= max(MIN_CHANGE_PX, MIN_CHANGE_SHARE * frame.findings.shape[1])

    def _end_narrowing(self) -> Tear | None:
        """Returns the tear if it is not yet reported. A narrow piece that ends is no new coil."""
        narrowing = self._narrowing
        self._narrowing = None
        return narrowing.tear if narrowing and not narrowing.is_reported else None

    def _follow(self, findings: Findings, *, is_wider: bool) -> None:
        """Moves the usual edges towards those of a frame that is not narrower."""
        left, right = findings.strip_columns
        self.dark_side = None
        if is_wider:
            if self._width and not self._wider_frames and not self._is_continuous(findings):
                self._is_erratic = True
            self._wider_frames += 1
            if self._wider_frames >= MIN_WIDER_FRAMES or self._steady_frames < MIN_WIDER_FRAMES:
                self._adopt(left, right, is_steady=False)
            return
        self._wider_frames = 0
        self._steady_frames = min(self._steady_frames + 1, MIN_RECOVERY_FRAMES)
        if self._steady_frames == MIN_RECOVERY_FRAMES:
            self._is_erratic = False
        sees_an_edge = left > 0 or right < findings.shape[1]
        self._edge_frames = self._edge_frames + 1 if sees_an_edge else 0
        sees_both_edges = left > 0 and right < findings.shape[1]
        if sees_both_edges:
            width = self._width + WIDTH_FOLLOW_RATE * (right - left - self._width)
            self._left = (left + right - width) / 2
            self._right = self._left + width
        else:
            self._left += EDGE_FOLLOW_RATE * (left - self._left)
            self._right += EDGE_FOLLOW_RATE * (right - self._right)

    def _adopt(self, left: int, right: int, *, is_steady: bool) -> None:
        """Takes these edges as the usual ones at once."""
        self._left = left
        self._right = right
        self._wider_frames = 0
        self._narrowing = None
        self.dark_side = None
        if not is_steady:
            self._edge_frames = 0
            self._steady_frames = 0

    def _is_continuous(self, findings: Findings) -> bool:
        """Says whether this frame goes on from the last ones, and is no unrelated image."""
        columns = findings.shape[1]
        if columns < MIN_COLUMNS:
            return True
        if self._is_erratic:
            return False
        # Unrelated images often all fill the view, but they seldom share the place of an edge.
        sees_an_edge = self._edge_frames >= MIN_STEADY_EDGE_FRAMES
        if self._may_be_close_ups:
            return sees_an_edge and self._steady_frames >= MIN_STEADY_FRAMES
        if sees_an_edge or self._steady_frames >= MIN_STEADY_FRAMES:
            return True
        if self._profile is None or findings.profile is None:
            return self._steady_frames >= MIN_STEADY_EDGE_FRAMES
        left, right = findings.strip_columns
        left = max(left, round(self._left))
        right = min(right, round(self._right))
        return shows_same_strip(self._profile, findings.profile, left, right)

    def _has_gone_dark(self, findings: Findings) -> bool:
        if self._profile is None or findings.profile is None:
            return True
        left, right = findings.strip_columns
        usual_left = round(self._left)
        usual_right = round(self._right)
        if left - usual_left > usual_right - right:
            return has_gone_dark(self._profile, findings.profile, max(usual_left, 0), left)
        return has_gone_dark(self._profile, findings.profile, right, usual_right)

    @property
    def _width(self) -> float:
        return self._right - self._left

    def _tolerance(self, findings: Findings) -> float:
        return max(
            MAX_WIDTH_CHANGE * self._width, MIN_CHANGE_SHARE * findings.shape[1], MIN_CHANGE_PX
        )
