"""Turns an image into its findings. The engine, the commands and training all use this path."""

from collections.abc import Callable, Collection
from dataclasses import replace

from inspector.domain.defects import HOLE_TYPE
from inspector.domain.findings import Findings, Region
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels
from inspector.vision.border_rows import add_border_marks
from inspector.vision.card import ModelCard
from inspector.vision.edges import Strip
from inspector.vision.exposure import MAX_DARK_GREY
from inspector.vision.health.image_check import (
    BLURRED,
    NO_STRIP,
    ImageCheck,
    check_exposure_and_focus,
)
from inspector.vision.model import Maps, Model
from inspector.vision.openings.finder import find_openings, without_splits
from inspector.vision.openings.marks import as_blurred_hole, with_openings
from inspector.vision.openings.split_parts import find_split_parts
from inspector.vision.regions import find_regions, marked_cells, stands_out
from inspector.vision.scene import Scene, read_scene


def inspect_image(
    model: Model,
    image: Pixels,
    readings: Readings | None = None,
    lap: Callable[[str], object] = lambda _: None,
    *,
    critical_types: Collection[str] = (HOLE_TYPE,),
) -> Findings:
    """Finds the defects in an image by itself, and any fault that it proves."""
    return inspect_scene(model, read_scene(image), readings, lap, critical_types=critical_types)


def inspect_scene(
    model: Model,
    scene: Scene,
    readings: Readings | None = None,
    lap: Callable[[str], object] = lambda _: None,
    *,
    critical_types: Collection[str] = (HOLE_TYPE,),
) -> Findings:
    """Finds the defects in a frame, and any fault that it proves.

    Any thread may call it. `lap` is told the name of each stage as it ends.
    """
    strip = scene.strip
    lap("edges")
    if not strip.area_px:
        return _no_strip(scene.image)
    openings, image = _find_openings(scene)
    lap("openings")
    check = _check(image, scene, openings)
    lap("picture check")
    maps = model.predict_between(image, *strip.reach, readings)
    if scene.above is not None and not scene.backlit:
        maps = add_border_marks(maps, model, image, scene.above, readings)
    lap("network")
    marks = _marks(maps, model.card, image, strip)
    lap("regions")
    if model.card.baseline:
        marks = model.card.baseline.apply(image, strip, marks)
        lap("clean strip")
    if check.fault is BLURRED:
        marks = tuple(as_blurred_hole(mark, image) for mark in marks)
    # The openings come last, so that nothing which a model has learnt can drop one.
    marks = check.believed(marks, image)
    regions = with_openings(
        marks, openings, scene.search, critical_types, is_simulated=model.card.simulated
    )
    return _findings(image, strip, check, regions)


def check_image(image: Pixels, backlit: bool | None = None) -> Findings:
    """Does all that `inspect_image` does without running a model, and reports no defects."""
    scene = read_scene(image, backlit)
    if not scene.strip.area_px:
        return _no_strip(image)
    openings, shown = _find_openings(scene)
    return _findings(shown, scene.strip, _check(shown, scene, openings), ())


def _find_openings(scene: Scene) -> tuple[list[Region], Pixels]:
    """Returns the plain openings, and the image with a dark background."""
    dark = [] if scene.backlit else find_openings(scene.search)
    white_search = scene.search if scene.backlit else scene.white_search
    if white_search is None:
        return dark, scene.image
    white = find_openings(white_search)
    white += find_split_parts(white_search, white)
    return dark + white, scene.front_lit(white)


def _check(image: Pixels, scene: Scene, openings: list[Region]) -> ImageCheck:
    check = check_exposure_and_focus(without_splits(image, openings), scene.strip)
    if scene.backlit and image.max() <= MAX_DARK_GREY:
        return replace(check, fault=NO_STRIP)  # Only the backlight is on.
    return check


def _marks(maps: Maps, card: ModelCard, image: Pixels, strip: Strip) -> tuple[Region, ...]:
    marked = marked_cells(maps, card)
    if marked.any():
        marked &= strip.cells(marked.shape, maps.stride)
    rows, columns = image.shape
    return tuple(
        region
        for region in find_regions(maps, marked, (rows, columns), card)
        if strip.holds(region, columns) and stands_out(region, image, card)
    )


def _no_strip(image: Pixels) -> Findings:
    shape = (image.shape[0], image.shape[1])
    return Findings(
        shape,
        strip_px=0,
        strip_columns=(0, 0),
        regions=(),
        fault=NO_STRIP,
        starts_dark=True,
        ends_dark=True,
    )


def _findings(
    image: Pixels, strip: Strip, check: ImageCheck, regions: tuple[Region, ...]
) -> Findings:
    return Findings(
        (image.shape[0], image.shape[1]),
        strip.area_px,
        strip.columns,
        regions,
        fault=check.fault,
        lanes=check.lanes,
        profile=check.profile,
        starts_dark=check.starts_dark,
        ends_dark=check.ends_dark,
    )
