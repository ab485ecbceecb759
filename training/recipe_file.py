"""Reads a recipe file, with what it extends and what the command line changes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inspector.config.loading import check_settings, read_yaml
from inspector.config.yaml_text import parse_yaml
from inspector.domain.errors import InspectorError
from training.recipe import THRESHOLDS, Recipe

RECIPES = Path(__file__).parent / "recipes"
_BUNDLED_MODELS = ("steel", "demo")


def load_recipe(name_or_path: str, changes: Sequence[tuple[str, str]] = ()) -> Recipe:
    """Loads and checks a recipe. A change is a dotted key and a YAML value, as `--set` gives it."""
    path = _find_recipe(name_or_path, Path())
    values = _read_recipe(path)
    for key, text in changes:
        values = _merged(values, _nested_change(key, text))
    return check_settings(_with_type_settings(values), Recipe, path)


def _nested_change(dotted_key: str, text: str) -> Any:
    """Turns `a.b` and `1` into `{"a": {"b": 1}}`."""
    try:
        change = parse_yaml(text)
    except InspectorError as error:
        raise InspectorError(f"{dotted_key}: '{text}' is not a YAML value") from error
    for key in reversed(dotted_key.split(".")):
        change = {key: change}
    return change


def _find_recipe(name_or_path: str, folder: Path) -> Path:
    bundled = {path.stem: path for path in RECIPES.glob("*.yaml")}
    path = bundled.get(name_or_path, folder / name_or_path)
    if not path.is_file():
        raise InspectorError(
            f"no recipe '{name_or_path}': give a file, or one of {', '.join(sorted(bundled))}"
        )
    return path.resolve()


def _read_recipe(path: Path, extended_by: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Returns the file's values, together with those of the recipe that it `extends`."""
    if path in extended_by:
        raise InspectorError(f"{path}: extends itself")
    values = read_yaml(path)
    if not isinstance(values, dict):
        raise InspectorError(f"{path}: expected 'key: value' pairs")
    values = {"name": path.stem, **values}
    for key in ("start_from", "teacher"):
        # A value with a suffix is a file, whose path starts at this recipe. Others are bundled.
        if Path(str(values.get(key))).suffix:
            values[key] = str(path.parent / values[key])
    if parent_name := values.pop("extends", None):
        parent_path = _find_recipe(str(parent_name), path.parent)
        values = _inherit(_read_recipe(parent_path, (*extended_by, path)), values)
    return _with_type_settings(values)


def _inherit(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    """Fills in what the child does not say from its parent, except for the thresholds.

    A child that lists types has only its own. Its `more_sets` are added to the `sets`.
    """
    parent_types = parent.pop("types", None)
    if isinstance(parent_types, dict):
        child.setdefault("types", _without_thresholds(parent_types))
    values: dict[str, Any] = _merged(parent, child)
    if isinstance(values.get("sets"), list) and isinstance(values.get("more_sets"), list):
        values["sets"] = values["sets"] + values.pop("more_sets")
    return values


def _with_type_settings(values: dict[str, Any]) -> dict[str, Any]:
    """Gives each type a dictionary of settings, also if `types` is only a list of names.

    In a recipe that starts from a bundled model, steel's types have steel's settings by default.
    """
    types = values.get("types")
    if isinstance(types, list):
        types = {str(name): {} for name in types}
    if not isinstance(types, dict):
        return values
    defaults = {}
    if values.get("start_from") in _BUNDLED_MODELS:
        defaults = _without_thresholds(_read_recipe(RECIPES / "steel.yaml")["types"])
    types = {
        str(name): _merged(defaults.get(name, {}), settings or {})
        for name, settings in types.items()
    }
    return {**values, "types": types}


def _without_thresholds(types: dict[str, Any]) -> dict[str, Any]:
    """Removes the thresholds, because they suit only the weights that they were chosen for."""
    return {
        name: {key: value for key, value in settings.items() if key not in THRESHOLDS}
        for name, settings in types.items()
    }


def _merged(base: Any, changes: Any) -> Any:
    """Returns `base` with the changes. Numbered keys, as in `sets.0.path`, change list items."""
    if not isinstance(changes, dict):
        return changes
    if isinstance(base, dict):
        changed = {key: _merged(base.get(key), change) for key, change in changes.items()}
        return base | changed
    if isinstance(base, list):
        items = {str(index): item for index, item in enumerate(base)}
        if changes.keys() <= items.keys():
            return list(_merged(items, changes).values())
    return changes
