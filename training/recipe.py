"""Defines a recipe: what to train on, which network, and how. See docs/recipes.md."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from inspector.config.loading import Settings
from inspector.domain.parameters import Parameter
from inspector.simulation.process import PARAMETERS

Chance = Annotated[float, Field(ge=0, le=1)]
Probability = Annotated[float, Field(gt=0, lt=1)]

# These keys of a type are applied on export, and play no part in training.
THRESHOLDS = {"outline", "threshold", "min_evidence", "min_contrast"}
TASKS_WITH_TYPES = {"both", "type"}
TASKS_WITH_SEVERITY = {"both", "severity"}
ALIGN_PX = 32  # Each side of a network's input must be a multiple of this.


class TypeRecipe(Settings):
    """Says how one defect type is learnt, and how sure the exported model must be of it."""

    # This says which pixels of a labelled box are the defect: the `dark` ones, an `oval` that fills
    # the box, or a `texture` that may go on outside the box.
    box: Literal["dark", "oval", "texture"] = "oval"
    severity_points: int = 0
    outline: Probability = 0.5
    threshold: Probability = 0.5
    min_evidence: NonNegativeFloat = 0.0
    min_contrast: float = Field(0.0, ge=0, lt=1)


class Simulation(Settings):
    seed: int = Field(100, ge=0)
    train_frames: PositiveInt = 3000
    val_frames: PositiveInt = 600
    defect_rate: PositiveFloat = 20
    width_px: int = Field(640, ge=512, le=8192)
    left_out: tuple[str, ...] = ()  # The line does not make these types.


class DataSet(Settings):
    name: str
    format: Literal[
        "severstal", "masks", "voc", "yolo", "coco", "labelme", "unlabelled", "simulated"
    ]
    path: Path = Path()
    classes: tuple[str, ...] = ()
    rename: dict[str, str] = {}
    missing_labels: Literal["refuse", "clean"] = "refuse"
    table: Path | None = None
    simulation: Simulation = Simulation()
    share: PositiveFloat = 1.0
    aimed: Chance = 0.6  # This share of the crops is placed on a defect.
    # This says whether other sets' defects may be pasted onto its images. Switch it off if the set
    # leaves marks unlabelled that the other sets label as defects.
    takes_foreign_defects: bool = True
    simulated: bool = False  # Its images are from a simulator.
    credit: str = ""


class SplitRule(Settings):
    folds: int = Field(5, ge=2, le=100)
    fold: int | None = Field(None, ge=0)
    seed: int = Field(0, ge=0)
    run_length: PositiveInt = 1  # This many images with consecutive numbers stay together.

    @model_validator(mode="after")
    def _fold_exists(self) -> Self:
        if self.fold is not None and self.fold >= self.folds:
            raise ValueError(f"fold counts from 0, and must be below {self.folds}")
        return self


class Network(Settings):
    kind: Literal["compact", "light_unet", "library"] = "compact"
    task: Literal["both", "type", "severity", "binary"] = "both"
    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (32, 48, 96, 160)
    smooth: bool = False
    type_prior: bool = True
    attention_gates: bool = False
    squeeze: bool = False
    architecture: Literal["unet", "fpn", "compact"] = "unet"
    encoder: str = "resnet34.a1_in1k"
    pretrained: bool = True


class Loss(Settings):
    """Chooses the loss. The numbers from `outline` to `features` are the weights of its terms."""

    outline: NonNegativeFloat = 2.0
    dice: NonNegativeFloat = 1.0
    focal: NonNegativeFloat = 0.0
    tversky: NonNegativeFloat = 0.0
    boundary: NonNegativeFloat = 0.0
    type: NonNegativeFloat = 0.7
    severity: NonNegativeFloat = 0.1
    consistency: NonNegativeFloat = 0.0
    features: NonNegativeFloat = 0.0
    balance: Literal["defects", "enet", "none"] = "defects"
    boxes: Literal["outlined", "filled"] = "outlined"
    box_weight: float = Field(1.0, gt=0, le=1)


class Augmentation(Settings):
    """Gives the range of `scale`, and for each other change its chance in each crop."""

    scale: tuple[PositiveFloat, PositiveFloat] = (0.8, 1.25)
    other_scale: Chance = 0.0
    stretch: Chance = 0.7
    flip: Chance = 0.5
    slant: Chance = 0.15
    light: Chance = 0.85
    blur: Chance = 0.12
    noise: Chance = 0.25
    dust: Chance = 0.0
    blank_strip: Chance = 0.08
    paste: Chance = 0.25
    hole: Chance = 0.1
    stain: Chance = 0.0
    edge: Chance = 0.08
    lose_parameters: Chance = 0.25


class Schedule(Settings):
    steps: PositiveInt = 4000
    minutes: PositiveFloat | None = None
    batch_pixels: PositiveInt = 900_000
    crops: list[tuple[PositiveInt, PositiveInt]] = Field(
        [(224, 224), (160, 288), (128, 384), (192, 192), (256, 416)], min_length=1
    )
    optimiser: Literal["muon", "adam"] = "muon"
    learning_rate: PositiveFloat = 0.003
    weight_decay: NonNegativeFloat = 0.05
    anneal: bool = True
    validate_every: PositiveInt = 500
    patience: PositiveInt | None = None

    @field_validator("crops")
    @classmethod
    def _crops_fit_the_network(cls, crops: list[tuple[int, int]]) -> list[tuple[int, int]]:
        if any(side % ALIGN_PX for crop in crops for side in crop):
            raise ValueError(f"each side of a crop must be a multiple of {ALIGN_PX}")
        return crops


class Recipe(Settings):
    name: str = Field(pattern=r"^\w[\w.-]*$")
    description: str = ""
    seed: int = Field(0, ge=0)
    types: dict[str, TypeRecipe] = Field(min_length=1, max_length=254)
    parameters: tuple[Parameter, ...] = ()
    mm_per_px: PositiveFloat | None = None
    min_area_px: PositiveInt = 24
    sets: list[DataSet] = Field(min_length=1)
    split: SplitRule = SplitRule()
    network: Network = Network()
    start_from: str | None = None
    teacher: str | None = None
    feature_teacher: str = "vit_small_patch14_reg4_dinov2.lvd142m"
    loss: Loss = Loss()
    augmentation: Augmentation = Augmentation()
    schedule: Schedule = Schedule()

    @property
    def simulated(self) -> bool:
        return any(data_set.simulated or data_set.format == "simulated" for data_set in self.sets)

    @property
    def learns_features(self) -> bool:
        return self.loss.features > 0 and self.network.kind == "compact"

    @field_validator("parameters", mode="before")
    @classmethod
    def _expand_simulated_parameters(cls, parameters: Any) -> Any:
        return PARAMETERS if parameters == "simulated" else parameters

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        has_unlabelled = any(data_set.format == "unlabelled" for data_set in self.sets)
        if has_unlabelled and not (self.teacher or self.loss.consistency or self.learns_features):
            raise ValueError("an unlabelled set needs a teacher or loss.consistency; add one")
        if len({data_set.name for data_set in self.sets}) < len(self.sets):
            raise ValueError("two sets have the same name; give each its own")
        for parameter in self.parameters:
            if not parameter.choices and parameter.low >= parameter.high:
                raise ValueError(f"parameter {parameter.name}: low must be below high")
        return self
