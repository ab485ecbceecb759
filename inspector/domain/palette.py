"""The look of each type and severity, the same on screen and in saved overlays.

No set of sixteen colours can be told apart by everyone. So types get a few cool colours that
differ in lightness, each with its own patterns, and every mark carries its name. Warm colours
are kept for severity, and get darker as it rises.
"""

from typing import Literal, NamedTuple

Pattern = Literal["solid", "stripes", "grid", "lines"]

_COLOURS = ("#6fd0ff", "#2f6bff", "#00a878", "#ffffff", "#e08ad6")
_PATTERNS: tuple[Pattern, ...] = ("solid", "stripes", "grid", "lines")
SEVERITY_COLOURS = {1: "#fff06a", 2: "#ff9f1c", 3: "#e5242b"}
WELD_COLOUR = "#b9f6ca"
SEVERITY_NAMES = {1: "Minor", 2: "Major", 3: "Severe"}
MIN_SEVERITY_CHOICES = {"Any severity": 1, "Major and severe": 2, "Severe": 3}


class TypeStyle(NamedTuple):
    colour: str
    pattern: Pattern


def type_style(index: int) -> TypeStyle:
    """Returns the look of the type at this index in a model's list. The first twenty all differ."""
    round_, place = divmod(index, len(_COLOURS))
    return TypeStyle(_COLOURS[place], _PATTERNS[round_ % len(_PATTERNS)])
