"""Changes values in YAML text. All other characters stay, so comments and spelling are kept.

A library that loads and writes YAML again would respell values such as `012` or `on`, whose
spelling matters here.
"""

import re
from typing import Any, NamedTuple

import yaml

from inspector.config.yaml_text import parse_yaml
from inspector.domain.errors import InspectorError

_MAX_EDITS = 200
_CANNOT_EDIT = "it is written in a way that the station cannot change; edit it by hand"
_NO_LINE_BREAKS = 1_000_000


class _Edit(NamedTuple):
    start: int
    stop: int
    text: str


class _Composer(yaml.SafeLoader):
    """Gives an alias a node of its own, which lies where the alias is written."""

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        if not self.check_event(yaml.AliasEvent):
            return super().compose_node(parent, index)
        alias = self.get_event()  # type: ignore[no-untyped-call]
        return yaml.ScalarNode("alias", alias.anchor, alias.start_mark, alias.end_mark)


def rewrite_yaml(text: str, wanted: dict[str, Any]) -> str:
    """Returns the text with these values. A key that is not wanted is emptied, and not removed.

    The text is read again after each edit. An edit that also reaches other keys, through an alias
    or a merge, is thus undone for those keys by the next edits.
    """
    line_break = "\r\n" if "\r\n" in text else "\n"
    try:
        for _ in range(_MAX_EDITS):
            given = parse_yaml(text)
            if _are_equal(given, wanted):
                return text
            root = yaml.compose(text, _Composer)
            assert isinstance(root, yaml.MappingNode)
            edit = _edit_mapping(text, root, given, wanted)
            text = text[: edit.start] + edit.text.replace("\n", line_break) + text[edit.stop :]
    except InspectorError:
        raise InspectorError(_CANNOT_EDIT) from None
    raise InspectorError(_CANNOT_EDIT)


def _are_equal(given: Any, wanted: Any) -> bool:
    """Compares two values. An empty value is the same as no key."""
    if isinstance(given, dict) and isinstance(wanted, dict):
        return all(_are_equal(given.get(key), wanted.get(key)) for key in given | wanted)
    if isinstance(given, list) and isinstance(wanted, list):
        return len(given) == len(wanted) and all(map(_are_equal, given, wanted))
    empty: tuple[object, ...] = (None, [], {})
    return bool(given == wanted) or (given in empty and wanted in empty)


def _edit_mapping(
    text: str, node: yaml.MappingNode, given: dict[str, Any], wanted: dict[str, Any]
) -> _Edit:
    """Returns an edit for the first key that differs."""
    name = next(key for key in given | wanted if not _are_equal(given.get(key), wanted.get(key)))
    old = given.get(name)
    new = wanted.get(name, type(old)() if isinstance(old, dict | list) else None)
    for key, value in node.value:
        if key.value == name:
            return _edit_inside(text, value, old, new) or _replace(text, key, value, new)
    return _add_key(text, node, f"{name}: {_in_one_line(new)}")


def _edit_inside(text: str, node: yaml.Node, given: Any, wanted: Any) -> _Edit | None:
    """Returns an edit within a mapping or a list, or None if it has to be replaced whole."""
    if isinstance(node, yaml.MappingNode) and isinstance(wanted, dict):
        return _edit_mapping(text, node, given, wanted) if given.keys() <= wanted.keys() else None
    if not (isinstance(node, yaml.SequenceNode) and isinstance(wanted, list) and wanted):
        return None
    if not all(isinstance(item, dict) for item in wanted):
        return None if node.flow_style else _edit_lines(text, node, given, wanted)
    for item, old, new in zip(node.value, given, wanted, strict=False):
        if not _are_equal(old, new):
            return _edit_inside(text, item, old, new)
    return None


def _edit_lines(
    text: str, node: yaml.SequenceNode, given: list[Any], wanted: list[Any]
) -> _Edit | None:
    """Adds or removes one item of a list with dashes, so that the others keep their comments."""
    missing = [item for item in wanted if item not in given]
    if missing:
        first_dash = text.rindex("-", 0, _start_of(node.value[0]))
        indent = first_dash - _start_of_line(text, first_dash)
        line = f"{' ' * indent}- {_in_one_line(missing[0])}"
        later = wanted[wanted.index(missing[0]) :]
        for item, value in zip(node.value, given, strict=True):
            if value in later:
                start = _start_of_line(text, _start_of(item))
                return _Edit(start, start, f"{line}\n")
        return _add_line(text, node, line)
    for item, value in zip(node.value, given, strict=True):
        if value not in wanted:
            start = _start_of_line(text, _start_of(item))
            stop = text.find("\n", _end_of(item)) + 1 or len(text)
            return _Edit(start, stop, "")
    return None


def _replace(text: str, key: yaml.Node, value: yaml.Node, wanted: Any) -> _Edit:
    anchor = re.match(r"&[\w-]+", text[_start_of(value) :])
    kept = f"{anchor[0]} " if anchor else ""
    return _Edit(_end_of(key), _end_of(value), f": {kept}{_in_one_line(wanted)}")


def _add_key(text: str, node: yaml.MappingNode, entry: str) -> _Edit:
    if not node.flow_style:
        indent = node.value[0][0].start_mark.column
        return _add_line(text, node, " " * indent + entry)
    if node.value:
        end = _end_of(node.value[-1][1])
        return _Edit(end, end, f", {entry}")
    closing_brace = _end_of(node) - 1
    return _Edit(closing_brace, closing_brace, entry)


def _add_line(text: str, after: yaml.Node, line: str) -> _Edit:
    end = _end_of(after)
    rest_of_line = re.split(r"[\r\n]", text[end:], maxsplit=1)[0]
    end += len(rest_of_line)
    return _Edit(end, end, f"\n{line}")


def _start_of(node: yaml.Node) -> int:
    return int(node.start_mark.index)


def _end_of(node: yaml.Node) -> int:
    """Returns where a node's last value ends. Its own mark lies after the following comments."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end_of(last[1] if isinstance(node, yaml.MappingNode) else last)
    return int(node.end_mark.index)


def _start_of_line(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1


def _in_one_line(value: Any) -> str:
    in_brackets = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=_NO_LINE_BREAKS
    )
    return in_brackets.strip()[1:-1]
