"""A model file, loaded and ready to run on pictures of any size."""

import hashlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime as ort
from pydantic import ValidationError

from inspector.config.station import Device
from inspector.domain.errors import InspectorError
from inspector.domain.models import ModelIdentity
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Box, Floats, Pixels
from inspector.resources import RESOURCES
from inspector.vision.batching import Batcher, Run
from inspector.vision.card import INPUT, METADATA_KEY, OUTPUTS, PARAMETER_INPUT, ModelCard
from inspector.vision.runtime import CPU, open_session
from inspector.vision.tiling import TILE_PX, round_up, tiles

_BESIDE_PX = 160  # Of the dark beyond an edge, the network is still shown this much.


class Maps(NamedTuple):
    """The network's bytes, on one grid of square cells, `stride` pixels a side.

    `defect` is the probability of any defect, from 0 to 255. `type` and `severity` count from 1,
    and `certainty` is the probability of that type if there is a defect.
    """

    stride: int
    defect: Pixels
    type: Pixels
    certainty: Pixels
    severity: Pixels


class Model:
    """`no_gpu_reason` is empty unless the GPU was tried and could not be used."""

    card: ModelCard

    def __init__(
        self, name_or_file: str | Path, device: Device = "auto", threads: int | None = None
    ) -> None:
        """With one thread for each run, several frames can be run at once from other threads."""
        self.path = find_model(name_or_file)
        try:
            self._session, self.no_gpu_reason = open_session(
                self.path, device, self._warm_up, threads
            )
        except InspectorError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise InspectorError(f"{self.path}: not a usable ONNX model: {error}") from error
        self.provider: str = self._session.get_providers()[0]
        self.on_gpu = self.provider != CPU
        run = partial(self._run_batch, self._session)
        self._run: Run = Batcher(run) if self.on_gpu else run
        self.identity = ModelIdentity(
            self.card.name,
            hashlib.sha256(self.path.read_bytes()).hexdigest(),
            self.card.type_names,
            self.card.parameters,
            self.card.simulated,
        )

    def predict(
        self, image: Pixels, readings: Readings | None = None, tile_px: int = TILE_PX
    ) -> Maps:
        """Runs at the image's own resolution. The grid may overhang its right and bottom sides."""
        parameters = np.array([self.card.encode(readings or {})], np.float32)
        align = self.card.align_px
        rows, columns = (round_up(side, align) for side in image.shape)
        if (rows, columns) != image.shape:
            extra_rows, extra_columns = rows - image.shape[0], columns - image.shape[1]
            image = cv2.copyMakeBorder(image, 0, extra_rows, 0, extra_columns, cv2.BORDER_REFLECT)
        plan = tiles((rows, columns), align, self.card.reach_px, tile_px)
        if len(plan) == 1:
            return Maps(self._stride, *self._maps(self._run, image, parameters))

        whole = np.empty((len(OUTPUTS), rows // self._stride, columns // self._stride), np.uint8)
        for seen, kept in plan:
            source = self._cells(kept.moved(-seen.left, -seen.top))
            parts = self._maps(self._run, image[seen.slices], parameters)
            for plane, part in zip(whole, parts, strict=True):
                plane[self._cells(kept)] = part[source]
        return Maps(self._stride, *whole)

    def predict_between(
        self, image: Pixels, left: int, right: int, readings: Readings | None
    ) -> Maps:
        """Spares the network what lies well outside these columns, where it then finds nothing."""
        align, columns = self.card.align_px, image.shape[1]
        left = max(left - _BESIDE_PX, 0) // align * align
        right = min(round_up(right + _BESIDE_PX, align), columns)
        # A GPU gains more from frames of one size, which it can run together.
        if self.on_gpu or right - left > columns - _BESIDE_PX:
            return self.predict(image, readings)
        planes = self.predict(image[:, left:right], readings)[1:]
        sides = (
            left // self._stride,
            (round_up(columns, align) - round_up(right, align)) // self._stride,
        )
        return Maps(
            self._stride,
            *(cv2.copyMakeBorder(p, 0, 0, *sides, cv2.BORDER_CONSTANT) for p in planes),
        )

    def _cells(self, box: Box) -> tuple[slice, slice]:
        return Box(*(side // self._stride for side in box)).slices

    def _run_batch(
        self, session: ort.InferenceSession, frames: Pixels, parameters: Floats
    ) -> list[Pixels]:
        inputs = {INPUT: frames, **({PARAMETER_INPUT: parameters} if self.card.parameters else {})}
        return list(session.run(OUTPUTS, inputs))

    def _maps(self, run: Run, image: Pixels, parameters: Floats) -> list[Pixels]:
        outputs = run(np.ascontiguousarray(image)[None, None], parameters)
        defect, *coarser = (output[0, 0] for output in outputs)
        size = defect.shape[::-1]
        return [
            defect,
            *(cv2.resize(m, size, interpolation=cv2.INTER_NEAREST_EXACT) for m in coarser),
        ]

    def _warm_up(self, session: ort.InferenceSession) -> None:
        self.card = _read_card(self.path, session)
        side = 2 * self.card.align_px
        missing = np.array([self.card.encode({})], np.float32)
        defect, *_ = self._maps(
            partial(self._run_batch, session), np.zeros((side, side), np.uint8), missing
        )
        self._stride: int = side // len(defect)


def find_model(name_or_file: str | Path) -> Path:
    bundled = {path.stem: path for path in (RESOURCES / "models").glob("*.onnx")}
    path = bundled.get(str(name_or_file), Path(name_or_file))
    if not path.is_file():
        raise InspectorError(
            f"no model '{name_or_file}': give an .onnx file, or one of {', '.join(sorted(bundled))}"
        )
    return path


def _read_card(path: Path, session: ort.InferenceSession) -> ModelCard:
    text = session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
    if text is None:
        raise InspectorError(
            f"{path}: the model does not describe itself; export it with inspector-train"
        )
    try:
        return ModelCard.model_validate_json(text)
    except ValidationError as error:
        raise InspectorError(
            f"{path}: its description is damaged, or is from a later version: {error}"
        ) from error
