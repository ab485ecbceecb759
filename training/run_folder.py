"""Names the files of a training run, and refuses to resume a run whose inputs have changed."""

import zlib
from pathlib import Path
from typing import Any

from inspector.domain.errors import InspectorError
from training.data.pools import Pool
from training.recipe import THRESHOLDS, Recipe


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.last_checkpoint = path / "last.ckpt"
        self.best_checkpoint = path / "best.ckpt"  # It exists only with early stopping.
        self.final_checkpoint = path / "done.ckpt"

    def record_recipe(self, recipe: Recipe) -> None:
        """Records the recipe, or raises an error if the run began with another one.

        The thresholds may change, because they are applied only on export.
        """
        not_learnt: Any = {"description": True, "types": {"__all__": THRESHOLDS}}
        text = recipe.model_dump_json(exclude=not_learnt, indent=1)
        self._write_or_compare("recipe.json", text, difference="another recipe")

    def record_data(self, pools: list[Pool]) -> None:
        """Records a checksum of the data, or raises an error if the run began with other data."""
        checksum = 0
        for pool in pools:
            for image in pool.images:
                checksum = zlib.crc32(image.planes.data, checksum)
                checksum = zlib.crc32(image.parameters.tobytes(), checksum)
        self._write_or_compare("data.crc", f"{checksum:08x}", difference="other images or labels")

    def _write_or_compare(self, file_name: str, text: str, difference: str) -> None:
        file = self.path / file_name
        has_begun = any(self.path.glob("*.ckpt"))
        if not has_begun:
            self.path.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8")
        elif not file.is_file() or file.read_text("utf-8") != text:
            raise InspectorError(
                f"{self.path} holds a run with {difference}; choose another folder"
            )
