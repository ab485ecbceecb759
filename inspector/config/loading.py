"""Reads a YAML file into checked settings, or says which key is wrong and what to write."""

import difflib
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from inspector.config.yaml_text import (
    QUOTE_THE_SECRET,
    SECRET_KEY,
    PossibleSecret,
    Unquoted,
    parse_yaml,
    safe_key,
)
from inspector.domain.errors import InspectorError

MAX_FILE_BYTES = 256 * 1024
_MAX_FAULTS_SHOWN = 10
_YES_OR_NO_TYPES = (bool, bool | None)
_YES_OR_NO = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}
# Other text may be a URL, or a line that has run together with a password's line.
_SAFE_TO_QUOTE = re.compile(r"[\w.,+/%°µ -]*|[\d:.]+")
_REMEDIES = {
    "missing": "this key is required; add it",
    "model_type": "expected 'key: value' pairs",
    "model_attributes_type": "expected 'key: value' pairs",
    "dict_type": "expected 'key: value' pairs",
    "tuple_type": "expected a list; put it in square brackets",
    "list_type": "expected a list; put it in square brackets",
    "union_tag_not_found": "the key 'kind' is required; add it",
}
_NUMBER_REMEDIES = {
    "int_parsing": "write a whole decimal number, such as 12",
    "float_parsing": "write a finite decimal number, such as 12 or 0.5",
}


class Settings(BaseModel):
    """The base of every part of the station file. It is frozen, and refuses an unknown key."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_typing_errors(cls, values: Any) -> Any:
        """Refuses an unknown key with a remedy, and a yes or no that pydantic would take for 1."""
        if not isinstance(values, Mapping):
            return values
        for key, value in values.items():
            if key not in cls.model_fields:
                raise ValueError(_explain_unknown_key(key, value, cls.model_fields))
            if isinstance(value, bool) and cls.model_fields[key].annotation not in _YES_OR_NO_TYPES:
                raise ValueError(f"{key} takes no yes or no; put text in quotes")
        return values


def beside_the_file(path: Path, info: ValidationInfo) -> Path:
    """Resolves a relative path from the folder of the file that is being read."""
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


def written_as(pattern: str, example: str) -> AfterValidator:
    """Returns a validator that requires the pattern, and shows the example if it is not met."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"write it as {example}")
        return text

    return AfterValidator(check)


def typed_by_spelling(given: Any) -> Any:
    """Converts the value of a key that takes any type. A leading zero keeps a value as text."""
    if not isinstance(given, Unquoted):
        return given
    if given.lower() in _YES_OR_NO:
        return _YES_OR_NO[given.lower()]
    if re.fullmatch(r"0x[0-9a-fA-F]+", given):
        return int(given, 16)
    if re.fullmatch(r"[-+]?[1-9][0-9_]{0,29}", given):
        return int(given.replace("_", ""))
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]*)?\.[0-9]*([eE][-+][0-9]{1,2})?", given):
        return float(given)
    return str(given)


def _path_text(given: Any) -> Any:
    if isinstance(given, str) and re.match(r"\w{2,}://", given):
        raise ValueError("give the path of a file or folder, and not a URL")
    return str(given) if isinstance(given, str | int | float) else given


RelativePath = Annotated[Path, BeforeValidator(_path_text), AfterValidator(beside_the_file)]
S = TypeVar("S", bound=Settings)


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InspectorError(f"larger than the limit of {MAX_FILE_BYTES // 1024} kB")
        return parse_yaml(path.read_bytes()) or {}
    except OSError as error:
        raise InspectorError(f"{path}: {error.strerror}") from error
    except InspectorError as error:
        raise InspectorError(f"{path}: {error}") from None


def check_settings(values: Any, schema: type[S], path: Path) -> S:
    """Returns the checked settings. `path` is the file that the values came from."""
    try:
        return schema.model_validate(values, context={"folder": path.resolve().parent})
    except ValidationError as error:
        faults = (f"{path}: {_explain(fault)}" for fault in error.errors()[:_MAX_FAULTS_SHOWN])
        raise InspectorError("\n".join(faults)) from None


def _explain_unknown_key(key: object, value: object, known: Collection[str]) -> str:
    if isinstance(key, PossibleSecret):
        return f"a key is unknown; {QUOTE_THE_SECRET}; the keys here are {', '.join(known)}"
    if value is None and re.fullmatch(r"\d+", str(key)):
        return "write numbers with a decimal point, not a comma"
    name = safe_key(key)
    if re.match(r"[a-z_]+:", str(key)):
        return f"put a space after '{name.rstrip('*')}:'"
    close = difflib.get_close_matches(name.lower(), known, n=1)
    remedy = f"did you mean '{close[0]}'?" if close else f"the keys here are {', '.join(known)}"
    return f"unknown key '{name}'; {remedy}"


def _explain(fault: ErrorDetails) -> str:
    parts = (
        f"[{part}]" if isinstance(part, int) else f".{safe_key(part)}" for part in fault["loc"]
    )
    key = "".join(parts).lstrip(".")
    message = _message(fault, key).removeprefix("Value error, ")
    return f"{key}: {message}" if key else message


def _message(fault: ErrorDetails, key: str) -> str:
    kind = fault["type"]
    given = fault["input"]
    if kind in _REMEDIES:
        return _REMEDIES[kind]
    if kind == "union_tag_invalid":
        context = fault["ctx"]
        tag = f" '{context['tag']}'" if _may_be_quoted(context["tag"], key) else ""
        return f"kind{tag} is not one of {context['expected_tags']}"
    if kind in _NUMBER_REMEDIES and str(given).lower() in _YES_OR_NO:
        return f"{key.rpartition('.')[2]} takes no yes or no; {_NUMBER_REMEDIES[kind]}"
    message = _NUMBER_REMEDIES.get(kind, fault["msg"])
    return f"{message}, not {given!r}" if _may_be_quoted(given, key) else message


def _may_be_quoted(given: object, key: str) -> bool:
    """Says whether a message may repeat this value, because it cannot be a secret."""
    if not isinstance(given, str | int | float) or SECRET_KEY.search(f"{key} {given}"):
        return False
    return bool(_SAFE_TO_QUOTE.fullmatch(str(given)))
