"""The YAML file that says what to train on, which network, and for how long."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from inspector.config.loading import Settings, load_yaml

RECIPES = Path(__file__).parent / "recipes"


class TypeRecipe(Settings):
    """How one defect type is learnt, and how sure the exported model must be of it."""

    # What a box says about the pixels: they are the `dark` ones in it, an `oval` that fills it,
    # or a `texture` that may well go on outside it.
    box: Literal["dark", "oval", "texture"] = "oval"
    severity_points: int = 0
    threshold: float = Field(0.6, gt=0, lt=1)


class DataSet(Settings):
    """One labelled set. `path` holds a `train` and a `val` folder."""

    name: str
    format: Literal["voc", "yolo", "severstal"]
    path: Path
    share: PositiveFloat = 1.0
    aimed: float = Field(0.6, ge=0, le=1)  # The share of crops that are placed on a defect.
    # False for a set that leaves marks unlabelled which the other sets would call defects.
    takes_foreign_defects: bool = True
    rename: dict[str, str] = {}
    credit: str = ""


class Augmentation(Settings):
    """The chance, for each crop, of each change that invents content."""

    blank_strip: float = Field(0.08, ge=0, le=1)
    paste: float = Field(0.25, ge=0, le=1)
    hole: float = Field(0.06, ge=0, le=1)
    edge: float = Field(0.08, ge=0, le=1)


class Recipe(Settings):
    name: str
    description: str = ""
    seed: int = 0
    types: dict[str, TypeRecipe] = Field(min_length=1, max_length=255)
    sets: list[DataSet] = Field(min_length=1)
    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (32, 48, 96, 160)
    steps: PositiveInt
    batch_pixels: PositiveInt = 1_000_000
    crops: list[tuple[PositiveInt, PositiveInt]] = [(224, 224)]
    learning_rate: PositiveFloat = 0.004
    weight_decay: float = Field(0.05, ge=0)
    augmentation: Augmentation = Augmentation()
    outline_threshold: float = Field(0.5, gt=0, lt=1)
    min_area_px: PositiveInt = 24

    @model_validator(mode="after")
    def _crops_fit_the_network(self) -> Self:
        if any(side % 32 for crop in self.crops for side in crop):
            raise ValueError("each side of a crop must be a multiple of 32")
        return self


def load_recipe(name_or_path: str) -> Recipe:
    bundled = RECIPES / f"{name_or_path}.yaml"
    return load_yaml(bundled if bundled.is_file() else Path(name_or_path), Recipe)
