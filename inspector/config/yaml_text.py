"""Parses YAML so that no value changes its meaning, and no error quotes a password.

YAML 1.1 reads `012` as 10, `14:00` as 840 and `no` as false, before the key's type is known.
Here such a value stays the text that was typed, and the key's type converts it.
"""

import re
from typing import Any

import yaml

from inspector.domain.errors import InspectorError

MAX_NESTING = 20
SECRET_KEY = re.compile(r"pass(?!word_env)|pwd|secret|engineer_pin|url", re.IGNORECASE)
QUOTE_THE_SECRET = "put a password or URL that holds a comma in quotes"
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,29}")
_PLAIN_FRACTION = re.compile(r"-?[0-9]+\.[0-9]+(e[-+][0-9]+)?")
# The parser's own words may quote the file, so only these are shown.
_HINTS = {
    "alias|tag|anchor|alphabetic": "put a value that starts with !, & or * in quotes",
    r"character '\\t'": "indent with spaces, not tabs",
    "mapping values": (
        "check the indent here, and that each colon before it has a plain space after it"
    ),
    "escape": "put text that holds a backslash in single quotes",
    "end of stream": "a quote is not closed",
    "expected ','": "close each bracket, and put text that holds , : [ ] { } or ? in quotes",
    "another document": "remove the line of three dashes",
}
_GENERAL_HINT = "check the indent, and put text that starts with a symbol in quotes"


class Unquoted(str):
    """Marks text that had no quotes, and that YAML 1.1 would have read as something else."""

    __slots__ = ()


class PossibleSecret(str):
    """Marks a key that directly follows a password's comma, so it may be the password's rest."""

    __slots__ = ()


def parse_yaml(text: bytes | str) -> Any:
    """Returns the values. Raises `InspectorError` with the line and the remedy."""
    try:
        return yaml.load(text, _Loader)
    except yaml.reader.ReaderError:
        raise InspectorError("cannot be read as text; save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hints = (hint for sign, hint in _HINTS.items() if re.search(sign, error.problem or ""))
        raise InspectorError(f"not valid YAML: {line}{next(hints, _GENERAL_HINT)}") from None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, which would silently undo the first, and very deep nesting."""

    _depth = 0
    _in_secret = False

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if self._depth >= MAX_NESTING:
            raise InspectorError(f"nested deeper than the limit of {MAX_NESTING} levels")
        was_in_secret = self._in_secret
        self._in_secret = was_in_secret or _is_secret_key(index)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(node, yaml.MappingNode):
            _mark_possible_secrets(node)
            _refuse_repeated_keys(node, in_secret=self._in_secret)
        self._in_secret = was_in_secret
        return node


def _is_secret_key(node: yaml.Node | int | None) -> bool:
    return isinstance(node, yaml.ScalarNode) and bool(SECRET_KEY.search(node.value))


def _mark_possible_secrets(mapping: yaml.MappingNode) -> None:
    """Tags each key that may be part of a password.

    Between braces, a comma ends a password, and YAML takes the rest of it for keys.
    """
    if not mapping.flow_style:
        return
    secret_end = None  # This is where the previous value ends, if it is an unquoted secret.
    for key, value in mapping.value:
        if secret_end is not None:
            if not _has_colon(key):
                raise InspectorError(f"line {key.start_mark.line + 1}: {QUOTE_THE_SECRET}")
            if key.start_mark.index == secret_end + 1 and isinstance(key, yaml.ScalarNode):
                key.tag = "!possible-secret"
        is_unquoted = isinstance(value, yaml.ScalarNode) and value.style is None
        is_secret = _is_secret_key(key) or key.tag == "!possible-secret" or "://" in value.value
        secret_end = value.end_mark.index if is_unquoted and is_secret else None


def _has_colon(key: yaml.Node) -> bool:
    end = key.end_mark
    return str(end.buffer)[end.pointer :].lstrip().startswith(":")


def _refuse_repeated_keys(mapping: yaml.MappingNode, *, in_secret: bool) -> None:
    seen = set()
    for key, _ in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            continue
        if key.value in seen:
            is_hidden = in_secret or key.tag == "!possible-secret"
            what = "a key" if is_hidden else f"key '{safe_key(key.value)}'"
            raise InspectorError(f"line {key.start_mark.line + 1} repeats {what}")
        seen.add(key.value)


def safe_key(key: object) -> str:
    """Returns a key for a message. If its colon was mistyped, the key also holds the value."""
    text = str(key)
    if isinstance(key, PossibleSecret) or "@" in text:
        return "***"
    secret = re.search(r"(?i)password(_env)?|passwd|pwd|engineer_pin", text)
    name = text[: secret.end()] if secret else text
    name = re.split(r"[:=]", name)[0]
    return text if name == text else f"{name}***"


def _number_or_text(_: _Loader, node: yaml.ScalarNode) -> int | float | Unquoted:
    """Returns a number only if writing that number gives the same text again."""
    text = str(node.value)
    if _PLAIN_INTEGER.fullmatch(text):
        return int(text)
    if _PLAIN_FRACTION.fullmatch(text) and repr(float(text)) == text:
        return float(text)
    return Unquoted(text)


def _write_unquoted(dumper: yaml.SafeDumper, text: Unquoted) -> yaml.ScalarNode:
    tag = dumper.resolve(yaml.ScalarNode, text, (True, False))
    return dumper.represent_scalar(tag, str(text))


for _kind in ("int", "float", "bool", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _number_or_text)
_Loader.add_constructor("!possible-secret", lambda _, node: PossibleSecret(node.value))
# The set-up dialog writes back the values that it has read.
yaml.SafeDumper.add_representer(Unquoted, _write_unquoted)
yaml.SafeDumper.add_representer(PossibleSecret, lambda dumper, key: dumper.represent_str(str(key)))
