"""Reads a recipe file, with what it extends and what the command line changes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inspector.config.loading import check_settings, read_yaml
from inspector.config.yaml_text import parse_yaml
from inspector.domain.errors import InspectorError
from training.recipe import THRESHOLDS, Recipe

RECIPES = Path(__file__).parent / "recipes"


def load_recipe(name_or_path: str, changes: Sequence[tuple[str, str]] = ()) -> Recipe:
    """Each change is a dotted key and a YAML value, as `--set` gives them."""
    path = _find(name_or_path, Path())
    values = _read(path, ())
    for key, text in changes:
        try:
            change = parse_yaml(text)
        except InspectorError as error:
            raise InspectorError(f"{key}: '{text}' is not a YAML value") from error
        for part in reversed(key.split(".")):
            change = {part: change}
        values = _merged(values, change)
    return check_settings(_with_type_settings(values), Recipe, path)


def _find(name_or_path: str, folder: Path) -> Path:
    bundled = {path.stem: path for path in RECIPES.glob("*.yaml")}
    path = bundled.get(name_or_path, folder / name_or_path)
    if not path.is_file():
        raise InspectorError(
            f"no recipe '{name_or_path}': give a file, or one of {', '.join(sorted(bundled))}"
        )
    return path.resolve()


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """It takes what it does not say from the recipe that it `extends`, bar name and thresholds."""
    if path in children:
        raise InspectorError(f"{path}: extends itself")
    values = read_yaml(path)
    if not isinstance(values, dict):
        raise InspectorError(f"{path}: expected 'key: value' pairs")
    values = {"name": path.stem, **values}
    for key in ("start_from", "teacher"):
        if Path(str(values.get(key))).suffix:
            values[key] = str(path.parent / values[key])
    if parent := values.pop("extends", None):
        inherited = _read(_find(str(parent), path.parent), (*children, path))
        types = inherited.pop("types", None)
        if isinstance(types, dict):
            values.setdefault("types", _rules(types))
        values = _merged(inherited, values)
        if isinstance(values.get("sets"), list) and isinstance(values.get("more_sets"), list):
            values["sets"] = values["sets"] + values.pop("more_sets")
    return _with_type_settings(values)


def _with_type_settings(values: dict[str, Any]) -> dict[str, Any]:
    """Names alone will do. Starting from a bundled model, steel's types keep their rules."""
    types, start_from = values.get("types"), values.get("start_from")
    if isinstance(types, list):
        types = {str(name): {} for name in types}
    if not isinstance(types, dict):
        return values
    known = _read(RECIPES / "steel.yaml", ())["types"] if start_from in ("steel", "demo") else {}
    rules = _rules(known)
    types = {str(name): _merged(rules.get(name, {}), kind or {}) for name, kind in types.items()}
    return {**values, "types": types}


def _rules(types: dict[str, Any]) -> dict[str, Any]:
    """Thresholds suit only the weights that they were chosen for."""
    return {
        name: {k: v for k, v in kind.items() if k not in THRESHOLDS} for name, kind in types.items()
    }


def _merged(base: Any, changes: Any) -> Any:
    """Numbered keys, as in `sets.0.path`, change the items of a list."""
    if isinstance(base, list) and isinstance(changes, dict):
        places = [str(index) for index in range(len(base))]
        if set(changes) <= set(places):
            return list(_merged(dict(zip(places, base, strict=True)), changes).values())
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return {**base, **{key: _merged(base.get(key), value) for key, value in changes.items()}}
