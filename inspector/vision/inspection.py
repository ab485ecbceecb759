"""Turns an image into its findings. The engine, the commands and training all use this path."""

from collections.abc import Callable

from inspector.domain.findings import Findings, Region
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels
from inspector.vision.edges import Strip, find_strip
from inspector.vision.health.image_check import NO_STRIP, ImageCheck, check_exposure_and_focus
from inspector.vision.model import Model
from inspector.vision.regions import find_regions, marked_cells, stands_out


def inspect_image(
    model: Model,
    image: Pixels,
    readings: Readings | None = None,
    lap: Callable[[str], object] = lambda _: None,
) -> Findings:
    """Finds the defects in an image, and any fault that the image alone proves.

    Any thread may call it. `lap` is told the name of each stage as it ends.
    """
    shape = (image.shape[0], image.shape[1])
    strip = find_strip(image)
    lap("edges")
    if not strip.area_px:
        return _no_strip(image)
    check = check_exposure_and_focus(image, strip)
    lap("picture check")
    maps = model.predict_between(image, *strip.reach, readings)
    lap("network")
    marked = marked_cells(maps, model.card)
    if marked.any():
        marked &= strip.cells(marked.shape, maps.stride)
    regions = tuple(
        region
        for region in find_regions(maps, marked, shape, model.card)
        if strip.holds(region, shape[1]) and stands_out(region, image, model.card)
    )
    lap("regions")
    if model.card.baseline:
        regions = model.card.baseline.apply(image, strip, regions)
        lap("clean strip")
    return _findings(image, strip, check, regions)


def check_image(image: Pixels) -> Findings:
    """Does all that `inspect_image` does without running a model, so it finds no defects."""
    strip = find_strip(image)
    if not strip.area_px:
        return _no_strip(image)
    return _findings(image, strip, check_exposure_and_focus(image, strip), ())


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
        check.believed(regions, image),
        fault=check.fault,
        lanes=check.lanes,
        profile=check.profile,
        starts_dark=check.starts_dark,
        ends_dark=check.ends_dark,
    )
