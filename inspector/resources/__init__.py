"""Files that ship with the program."""

from pathlib import Path

RESOURCES = Path(__file__).parent
BUNDLED_MODELS = RESOURCES / "models"


def bundled_models(suffix: str = ".onnx") -> dict[str, Path]:
    """Returns the files of the models that ship with the program, by name, in that order."""
    return {path.stem: path for path in sorted(BUNDLED_MODELS.glob(f"*{suffix}"))}
