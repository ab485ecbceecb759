"""The stored form of the description of a model that a session used."""

from typing import NamedTuple

from msgspec import Struct

from inspector.domain.models import ModelIdentity
from inspector.domain.parameters import Parameter
from inspector.sessions.stored_forms.json_text import from_json, to_json


class ParameterForm(Struct, frozen=True):
    name: str
    unit: str
    low: float
    high: float
    choices: tuple[str, ...]


class ModelForm(Struct, frozen=True):
    name: str
    sha256: str
    types: tuple[str, ...]
    parameters: tuple[ParameterForm, ...]
    simulated: bool


class ModelRow(NamedTuple):
    id: int
    time: float  # When its use began.
    identity: str  # A `ModelForm`.


def model_to_json(model: ModelIdentity) -> str:
    parameters = tuple(
        ParameterForm(name=p.name, unit=p.unit, low=p.low, high=p.high, choices=p.choices)
        for p in model.parameters
    )
    form = ModelForm(
        name=model.name,
        sha256=model.sha256,
        types=model.types,
        parameters=parameters,
        simulated=model.simulated,
    )
    return to_json(form)


def model_from_json(text: str) -> ModelIdentity:
    form = from_json(text, ModelForm)
    parameters = tuple(
        Parameter(name=p.name, unit=p.unit, low=p.low, high=p.high, choices=p.choices)
        for p in form.parameters
    )
    return ModelIdentity(
        name=form.name,
        sha256=form.sha256,
        types=form.types,
        parameters=parameters,
        simulated=form.simulated,
    )
