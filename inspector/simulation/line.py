"""Simulates the line. Any frame can be asked for, and depends only on the seed and its number."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from inspector.domain.parameters import Readings
from inspector.domain.pixels import Box, Floats, Pixels
from inspector.simulation.catalogue import CATALOGUE, TYPE_NAMES, FlawType
from inspector.simulation.clean_surface import FRAME_ROWS, CleanSurface, Look
from inspector.simulation.painters import MAX_SPRITE_ROWS, Sprite, imprint
from inspector.simulation.process import Process, pull
from inspector.simulation.welds import draw_weld

_SURFACE, _COIL, _FLAWS, _ROLL = range(4)  # These are independent random streams.
_SEVERITY_STEPS = (0.3, 1.3)
_EDGE_CLEARANCE_PX = 20
_ROLL_MARK_SEVERITY = 2
_FRAMES_SPANNED = 1 + MAX_SPRITE_ROWS // FRAME_ROWS


@dataclass(frozen=True, eq=False)
class Flaw:
    """A true defect. Rows in `box` count from the line's first frame."""

    type: str
    severity: int
    box: Box
    sprite: Sprite


class SimulatedLine:
    """Gives the image, the true defects and the readings of any frame, by its number."""

    def __init__(
        self,
        seed: int,
        columns: int = 1600,
        coil_length_m: float = 400,
        defect_rate: float = 1.0,
        mm_per_row: float = 0.5,
        left_out: Collection[str] = (),
        damaged_roll_mm: float | None = None,
        causes: Collection[str] | None = None,
        has_welds: bool = False,
    ) -> None:
        """Sets up the line. A damaged roll of `damaged_roll_mm` diameter marks it on each turn.

        With `causes`, only those parameters act on the defects, though all still vary.
        """
        self._causes = causes
        self._has_welds = has_welds
        self._roll_rows = math.pi * damaged_roll_mm / mm_per_row if damaged_roll_mm else None
        self._seed = seed
        self._per_100_m = [
            0.0 if kind.name in left_out else kind.per_100_m * defect_rate for kind in CATALOGUE
        ]
        self.frame_m = FRAME_ROWS * mm_per_row / 1000
        self._coil_frames = max(round(coil_length_m / self.frame_m), 1)
        self._surface = CleanSurface(self._rng(_SURFACE, 0), columns)
        self._coil = lru_cache(2)(self._make_coil)
        self.flaws_starting_in = lru_cache(2 * _FRAMES_SPANNED)(self._make_flaws)

    def coil_id(self, number: int) -> str:
        return f"SIM-{number // self._coil_frames + 1:04d}"

    def position_m(self, number: int) -> float:
        """Returns where on its coil the frame starts."""
        return number % self._coil_frames * self.frame_m

    def readings(self, number: int) -> Readings:
        process, _ = self._coil(number // self._coil_frames)
        return process.readings(self.position_m(number))

    def image(self, number: int) -> Pixels:
        _, look = self._coil(number // self._coil_frames)
        image = self._surface.steel(look, number)
        for flaw, in_frame, in_sprite in self._in_view(number, image.shape):
            image[in_frame] = np.clip(image[in_frame] * flaw.sprite.gain[in_sprite], 0, 255)
        self._surface.trim(image, look, number)
        if self._has_welds:
            self._draw_weld(image, number)
        return image

    def welds_passed(self, number: int) -> int:
        """Returns how many changes of coil lie before this frame."""
        return number // self._coil_frames

    def _draw_weld(self, image: Pixels, number: int) -> None:
        """Draws a weld, if the frame is the last of a coil or the first of the next."""
        following = (number + 1) // self._coil_frames
        head = following * self._coil_frames
        if following and number - head in (-1, 0):
            looks = (self._coil(following - 1)[1], self._coil(following)[1])
            draw_weld(image, number * FRAME_ROWS, looks, weld_row=head * FRAME_ROWS)

    def truth(self, number: int) -> tuple[Pixels, Pixels]:
        """Returns the frame's maps of type and severity. Type n is the nth of `TYPE_NAMES`."""
        _, look = self._coil(number // self._coil_frames)
        types = np.zeros_like(look.light)
        severity = np.zeros_like(look.light)
        for flaw, in_frame, in_sprite in self._in_view(number, types.shape):
            mask = flaw.sprite.mask[in_sprite]
            types[in_frame][mask] = TYPE_NAMES.index(flaw.type) + 1
            severity[in_frame][mask] = flaw.severity
        return types, severity

    def _in_view(
        self, number: int, shape: tuple[int, ...]
    ) -> Iterator[tuple[Flaw, tuple[slice, slice], tuple[slice, slice]]]:
        """Yields each flaw in a frame, with its visible part in the frame and in its sprite."""
        coil_start = number - number % self._coil_frames
        first = max(number - _FRAMES_SPANNED + 1, coil_start)
        flaws = [
            flaw for start in range(first, number + 1) for flaw in self.flaws_starting_in(start)
        ]
        # The truth shows the flaw that is drawn last. A hole comes last, since nothing covers it.
        for flaw in sorted(flaws, key=lambda flaw: -TYPE_NAMES.index(flaw.type)):
            whole = flaw.box.moved(0, -number * FRAME_ROWS)
            seen = whole.clipped(shape)
            if seen.height and seen.width:
                yield flaw, seen.slices, seen.moved(-whole.left, -whole.top).slices

    def _make_coil(self, index: int) -> tuple[Process, Look]:
        rng = self._rng(_COIL, index)
        process = Process.draw(rng)
        return process, self._surface.new_look(rng, process.choices["surface_finish"])

    def flaws_per_100_m(self, number: int) -> Floats:
        """Returns how many flaws of each type are to be expected at this frame."""
        return np.asarray(np.exp(self._pulls(number)) * self._per_100_m)

    def _pulls(self, number: int) -> Floats:
        process, _ = self._coil(number // self._coil_frames)
        levels = process.levels(self.position_m(number))
        if self._causes is not None:
            levels = {
                cause: level
                for cause, level in levels.items()
                if cause.partition("=")[0] in self._causes
            }
        return np.array([pull(kind.causes, levels) for kind in CATALOGUE])

    def _make_flaws(self, number: int) -> list[Flaw]:
        _, look = self._coil(number // self._coil_frames)
        pulls = self._pulls(number)
        rng = self._rng(_FLAWS, number)
        counts = rng.poisson(np.exp(pulls) * self._per_100_m * self.frame_m / 100)
        flaws = [
            _place(CATALOGUE[index], pulls[index], number, look, rng)
            for index in np.repeat(np.arange(len(CATALOGUE)), counts)
        ]
        return [*flaws, *self._roll_marks(number, look)]

    def _roll_marks(self, number: int, look: Look) -> Iterator[Flaw]:
        if not self._roll_rows:
            return
        first_turn = math.ceil(number * FRAME_ROWS / self._roll_rows)
        end_turn = math.ceil((number + 1) * FRAME_ROWS / self._roll_rows)
        for turn in range(first_turn, end_turn):
            sprite = imprint(self._rng(_ROLL, 0), _ROLL_MARK_SEVERITY)
            rows, columns = sprite.mask.shape
            top = int(turn * self._roll_rows)
            left_edge, _ = _edges_at(look, top)
            left = left_edge + look.light.shape[1] // 3
            yield Flaw(
                "roll_mark", _ROLL_MARK_SEVERITY, Box.sized(left, top, columns, rows), sprite
            )

    def _rng(self, stream: int, index: int) -> Generator:
        return np.random.default_rng([self._seed, stream, index])


def _edges_at(look: Look, row: int) -> tuple[int, int]:
    left, right = look.edges(np.array([row]))
    return round(float(left[0])), round(float(right[0]))


def _place(kind: FlawType, cause: float, number: int, look: Look, rng: Generator) -> Flaw:
    """Makes a flaw that starts in this frame. What makes a type more common also makes it worse."""
    drawn_severity = 1 + int(np.digitize(rng.normal(0.5 * cause), _SEVERITY_STEPS))
    severity = max(drawn_severity, kind.min_severity)
    sprite = kind.paint(rng, severity)
    rows, columns = sprite.mask.shape
    top = number * FRAME_ROWS + int(rng.integers(FRAME_ROWS))
    left_edge, right_edge = _edges_at(look, top)
    if not kind.at_edge:
        free = max(right_edge - left_edge - columns - 2 * _EDGE_CLEARANCE_PX, 1)
        left = left_edge + _EDGE_CLEARANCE_PX + int(rng.integers(free))
    elif rng.random() < 0.5:
        left = left_edge - 1
    else:
        left = right_edge - columns + 2
        sprite = Sprite(sprite.gain[:, ::-1], sprite.mask[:, ::-1])
    return Flaw(kind.name, severity, Box.sized(left, top, columns, rows), sprite)
