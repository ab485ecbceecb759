"""Loads a model file, and runs it on images of any size."""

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
from inspector.resources import bundled_models
from inspector.vision.batching import Batcher, Run
from inspector.vision.card import INPUT, METADATA_KEY, OUTPUTS, PARAMETER_INPUT, ModelCard
from inspector.vision.runtime import CPU, open_session
from inspector.vision.tiling import TILE_PX, round_up, tiles

_BESIDE_PX = 160  # The network is still shown this much of the dark beyond an edge.


class Maps(NamedTuple):
    """Holds the network's bytes, on one grid of square cells, `stride` pixels a side.

    `defect` is the probability of any defect, from 0 to 255. `type` and `severity` count from 1,
    and `certainty` is the probability of that type if there is a defect.
    """

    stride: int
    defect: Pixels
    type: Pixels
    certainty: Pixels
    severity: Pixels


class Model:
    """A loaded model. `no_gpu_reason` is empty unless the GPU was tried and could not be used."""

    card: ModelCard

    def __init__(
        self, name_or_file: str | Path, device: Device = "auto", threads: int | None = None
    ) -> None:
        """Loads the model. With `threads=1`, several threads can each run a frame at once."""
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
            self.card.region_types,
            self.card.parameters,
            self.card.simulated,
        )

    def predict(
        self, image: Pixels, readings: Readings | None = None, tile_px: int = TILE_PX
    ) -> Maps:
        """Runs at the image's own resolution. The grid may overhang its right and bottom sides."""
        parameters = np.array([self.card.encode(readings or {})], np.float32)
        align = self.card.align_px
        rows = round_up(image.shape[0], align)
        columns = round_up(image.shape[1], align)
        if (rows, columns) != image.shape:
            image = cv2.copyMakeBorder(
                image,
                top=0,
                bottom=rows - image.shape[0],
                left=0,
                right=columns - image.shape[1],
                borderType=cv2.BORDER_REFLECT,
            )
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
        """Runs on these columns and a margin beside them. The maps are zero outside those."""
        align = self.card.align_px
        columns = image.shape[1]
        left = max(left - _BESIDE_PX, 0) // align * align
        right = min(round_up(right + _BESIDE_PX, align), columns)
        # A GPU gains more from frames of one size, which it can run together.
        if self.on_gpu or right - left > columns - _BESIDE_PX:
            return self.predict(image, readings)
        planes = self.predict(image[:, left:right], readings)[1:]
        left_cells = left // self._stride
        right_cells = (round_up(columns, align) - round_up(right, align)) // self._stride
        widened = [
            cv2.copyMakeBorder(
                plane,
                top=0,
                bottom=0,
                left=left_cells,
                right=right_cells,
                borderType=cv2.BORDER_CONSTANT,
            )
            for plane in planes
        ]
        return Maps(self._stride, *widened)

    def _cells(self, box: Box) -> tuple[slice, slice]:
        return Box(*(side // self._stride for side in box)).slices

    def _run_batch(
        self, session: ort.InferenceSession, frames: Pixels, parameters: Floats
    ) -> list[Pixels]:
        inputs: dict[str, Pixels | Floats] = {INPUT: frames}
        if self.card.parameters:
            inputs[PARAMETER_INPUT] = parameters
        return list(session.run(OUTPUTS, inputs))

    def _maps(self, run: Run, image: Pixels, parameters: Floats) -> list[Pixels]:
        """Runs one image, and returns all its maps at the size of the defect map."""
        outputs = run(np.ascontiguousarray(image)[None, None], parameters)
        defect, *coarser = (output[0, 0] for output in outputs)
        size = defect.shape[::-1]
        resized = [
            cv2.resize(plane, size, interpolation=cv2.INTER_NEAREST_EXACT) for plane in coarser
        ]
        return [defect, *resized]

    def _warm_up(self, session: ort.InferenceSession) -> None:
        """Reads the card, and runs a blank image to prove the device and to find the stride."""
        self.card = _read_card(self.path, session)
        side = 2 * self.card.align_px
        missing = np.array([self.card.encode({})], np.float32)
        blank = np.zeros((side, side), np.uint8)
        defect, *_ = self._maps(partial(self._run_batch, session), blank, missing)
        self._stride: int = side // len(defect)


def find_model(name_or_file: str | Path) -> Path:
    bundled = bundled_models()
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
