"""Inspects a list of files. One that cannot be read is reported, and the rest go on."""

import json
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inspector.batch.inputs import Input, list_inputs
from inspector.batch.overlay import draw_overlay
from inspector.batch.progress import ProgressBar, progress_bar
from inspector.batch.reading import ImageReader
from inspector.cameras.video import VideoFile
from inspector.domain.findings import Findings, Region
from inspector.domain.grading import grade
from inspector.domain.joining import Joiner
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels
from inspector.imaging.files import UnreadableError, write_image
from inspector.vision.following import SceneFollower
from inspector.vision.inspection import inspect_scene
from inspector.vision.model import Model

RESULTS_FILE = "results.json"
Json = dict[str, Any]


@dataclass
class BatchResults:
    images: list[Json] = field(default_factory=list)
    errors: list[Json] = field(default_factory=list)

    @property
    def faulty_images(self) -> list[Json]:
        """Returns the images that show strip, but are too poor to inspect."""
        return [image for image in self.images if image["strip_px"] and "fault" in image]

    @property
    def summary(self) -> str:
        defects = sum(len(image["defects"]) for image in self.images)
        text = f"Images: {len(self.images)}. Defects: {defects}. Unreadable: {len(self.errors)}."
        if blank := sum(not image["strip_px"] for image in self.images):
            text += f" No strip in view: {blank}."
        if self.faulty_images:
            text += f" Not inspected: {len(self.faulty_images)}."
        return text


def inspect_files(
    paths: Iterable[Path],
    out: Path,
    model: Model,
    readings: Readings,
    *,
    overlays: bool,
    bits: int | None = None,
    backlit: bool | None = None,
) -> BatchResults:
    """Inspects the files, and writes the results to the folder `out`.

    `bits` is how many bits of each 16-bit file are used. With None, that is guessed.
    With `backlit` as None, a backlight is recognised where an edge is in view.
    """
    model.card.encode(readings)  # Refuses a wrong parameter before any work is done.
    inputs, empty_folders = list_inputs(paths)
    results = BatchResults(
        errors=[{"file": name, "error": why} for name, why in empty_folders.items()]
    )
    out.mkdir(parents=True, exist_ok=True)
    # An old file would make a run that is cut short look complete.
    (out / RESULTS_FILE).unlink(missing_ok=True)
    reader = ImageReader(inputs, bits)
    types = model.card.region_types
    progress = progress_bar("Inspecting", len(inputs))
    with progress, closing(_Writer(out, types, overlays=overlays)) as writer:
        for source in inputs:
            joiner = Joiner()
            follower = SceneFollower(backlit=backlit, is_played=True)
            try:
                for number, image in enumerate(_images(source, reader, progress), 1):
                    findings = inspect_scene(model, follower.read(image), readings)
                    entry = _entry(source, findings)
                    if source.is_video:
                        entry |= {"stem": f"{source.stem}.{number:06d}", "frame": number}
                        tracks = joiner.add(findings)
                        for defect, track in zip(entry["defects"], tracks, strict=True):
                            defect["id"] = track.id
                    writer.write(entry["stem"], image, findings)
                    results.images.append(entry)
                    progress.update()
            except UnreadableError as error:
                results.errors.append({"file": source.name, "error": str(error)})
                progress.update()
    _write_results(out / RESULTS_FILE, model, results)
    return results


def _write_results(file: Path, model: Model, results: BatchResults) -> None:
    document: Json = {"model": model.card.name}
    if model.card.simulated:
        document["simulated_model"] = True
    document["provider"] = model.provider
    document["types"] = model.card.region_types
    document["images"] = results.images
    document["errors"] = results.errors
    file.write_text(json.dumps(document, indent=1), "utf-8")


def _images(source: Input, reader: ImageReader, progress: ProgressBar) -> Iterator[Pixels]:
    if not source.is_video:
        yield reader.read(source.path)
        return
    with closing(VideoFile(source.path)) as video:
        progress.total = (progress.total or 0) + max(video.frames - 1, 0)
        while (image := video.read()) is not None:
            yield image


def _entry(source: Input, findings: Findings) -> Json:
    entry: Json = {
        "file": source.name,
        "stem": source.stem,
        "strip_px": findings.strip_px,
        "area_percent": round(findings.area_percent or 0.0, 4),
        "grade": grade(findings.area_percent),
        "defects": [_defect(region) for region in findings.regions],
    }
    if findings.fault:
        entry["fault"] = findings.fault.fault.code.value
        entry["fault_detail"] = findings.fault.detail.text
    return entry


def _defect(region: Region) -> Json:
    return {
        "type": region.type,
        "severity": region.severity,
        "confidence": round(region.confidence, 3),
        "box": list(region.box),
        "area_px": region.area_px,
    }


class _Writer:
    """Saves one image's results while the next is inspected."""

    def __init__(self, out: Path, types: tuple[str, ...], *, overlays: bool) -> None:
        self._out = out
        self._types = types
        self._overlays = overlays
        self._thread = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None

    def write(self, stem: str, image: Pixels, findings: Findings) -> None:
        self._wait()
        self._pending = self._thread.submit(self._save, stem, image, findings)

    def close(self) -> None:
        self._thread.shutdown()
        self._wait()

    def _wait(self) -> None:
        if pending := self._pending:
            self._pending = None
            pending.result()

    def _save(self, stem: str, image: Pixels, findings: Findings) -> None:
        (self._out / stem).parent.mkdir(parents=True, exist_ok=True)
        write_image(self._out / f"{stem}.types.png", findings.type_map(self._types))
        write_image(self._out / f"{stem}.severity.png", findings.severity_map())
        if self._overlays:
            write_image(
                self._out / f"{stem}.overlay.jpg", draw_overlay(image, findings, self._types)
            )
