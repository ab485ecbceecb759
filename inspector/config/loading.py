"""Reads a YAML file into checked settings, or says which key is wrong and what to write."""

import difflib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from inspector.domain.errors import InspectorError

MAX_FILE_BYTES = 256 * 1024
MAX_NESTING = 20
_HINTS = {
    "alias|tag": "put a value that starts with ! or * in quotes",
    r"'\\t'": "indent with spaces, not tabs",
    "mapping values": (
        "check the indent here, and that each colon before it has a plain space after it"
    ),
}


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_slips(cls, values: Any) -> Any:
        """Pydantic would name no remedy for an unknown key, and would take `yes` for 1."""
        for key, value in values.items() if isinstance(values, Mapping) else ():
            if isinstance(key, int) and value is None:
                raise ValueError("write numbers with a decimal point, not a comma")
            if ":" in str(key):  # The rest of it may be a password.
                raise ValueError(f"put a space after '{str(key).partition(':')[0]}:'")
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key).lower(), cls.model_fields, n=1)
                known = ", ".join(cls.model_fields)
                remedy = f"did you mean '{close[0]}'?" if close else f"the keys here are {known}"
                raise ValueError(f"unknown key '{key}'; {remedy}")
            if isinstance(value, bool) and cls.model_fields[key].annotation is not bool:
                raise ValueError(f"{key} takes no yes or no; put text in quotes")
        return values


def beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


def written_as(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"write it as {example}")
        return text

    return AfterValidator(check)


RelativePath = Annotated[Path, AfterValidator(beside_the_file)]
S = TypeVar("S", bound=Settings)


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InspectorError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 1024} kB")
        return yaml.load(path.read_bytes(), _StrictLoader) or {}
    except OSError as error:
        raise InspectorError(f"{path}: {error.strerror}") from error
    except yaml.reader.ReaderError as error:
        raise InspectorError(f"{path}: cannot be read as text; save it as UTF-8") from error
    except yaml.MarkedYAMLError as error:
        # Its own text quotes the line, which may hold a password.
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        said = error.problem or ""
        problem = next((hint for sign, hint in _HINTS.items() if re.search(sign, said)), said)
        raise InspectorError(f"{path}: not valid YAML: {line}{problem}") from None
    except yaml.YAMLError as error:
        raise InspectorError(f"{path}: not valid YAML: {error}") from error


def check_settings(values: Any, schema: type[S], path: Path) -> S:
    """`path` is the file that the values came from."""
    try:
        return schema.model_validate(values, context={"folder": path.resolve().parent})
    except ValidationError as error:
        faults = (f"{path}: {_explain(fault)}" for fault in error.errors()[:10])
        raise InspectorError("\n".join(faults)) from None


def _explain(fault: ErrorDetails) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    if fault["type"] == "missing":
        message = "this key is required; add it"
    elif fault["type"] in {"model_type", "model_attributes_type", "dict_type"}:
        message = "expected 'key: value' pairs"
    elif fault["type"] in {"tuple_type", "list_type"}:
        message = "expected a list; put it in square brackets"
    elif fault["type"] == "union_tag_not_found":
        message = "the key 'kind' is required; add it"
    elif fault["type"] == "union_tag_invalid":
        message = "kind '{tag}' is not one of {expected_tags}".format(**fault.get("ctx", {}))
    elif isinstance(fault["input"], str | int | float) and not key.endswith(("password", "url")):
        message = f"{fault['msg']}, not {fault['input']!r}"
    else:
        message = fault["msg"]
    return ": ".join(filter(None, [key.lstrip("."), message.removeprefix("Value error, ")]))


class _StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key, which would silently undo the first, and runaway nesting."""

    _depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if self._depth >= MAX_NESTING:
            raise yaml.YAMLError(f"nested deeper than the limit of {MAX_NESTING} levels")
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(node, yaml.MappingNode):
            for key in _repeated_keys(node):
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats key '{key.value}'")
        return node


def _repeated_keys(mapping: yaml.MappingNode) -> Iterator[yaml.Node]:
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                yield key
            seen.add(key.value)
