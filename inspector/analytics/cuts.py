"""Where to cut a coil so that most of it is prime."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from inspector.domain.coils import Coil
from inspector.domain.defects import Defect
from inspector.domain.grading import REJECT, grade
from inspector.verdicts import GradingSettings

Span = tuple[float, float]
MARGIN_M = 0.5
_AREA_STEP_M = 10.0


def prime_pieces(
    coil: Coil, defects: Sequence[Defect], gaps: Iterable[Span], station: GradingSettings
) -> list[Span]:
    """What is left, in long enough pieces, without the gaps and what holds the coil."""
    _, product = station.quality.rule_set(coil.product)
    bad = [*gaps, *(_span(defect) for defect in defects if defect.critical)]
    for rule in product.rules:
        if len(met := [_span(defect) for defect in defects if rule.meets(defect)]) > rule.allowed:
            bad += met
    limits = product.grades or station.grades
    if grade(coil.area_percent, limits) == REJECT:
        bad += _heavily_marked(coil, defects, max(limits.values()))
    return longest_rest(coil.length_m, bad, product.min_piece_m)


def longest_rest(length_m: float, bad: Iterable[Span], least_m: float) -> list[Span]:
    pieces, from_m = [], 0.0
    for start_m, end_m in [*sorted(bad), (length_m + MARGIN_M, length_m)]:
        if (to_m := min(start_m - MARGIN_M, length_m)) - from_m >= least_m:
            pieces.append((from_m, to_m))
        from_m = max(from_m, end_m + MARGIN_M)
    return pieces


def describe(pieces: Sequence[Span], coil: Coil, station: GradingSettings) -> str:
    least_m = station.quality.rule_set(coil.product)[1].min_piece_m
    if not pieces:
        return f"No prime piece of {least_m:g} m can be cut from it."
    if pieces[0] == (0, coil.length_m):
        return "Nothing that was seen needs cutting out."
    prime_m = sum(end_m - start_m for start_m, end_m in pieces)
    spans = ", ".join(f"{start_m:.1f} to {end_m:.1f} m" for start_m, end_m in pieces[:12])
    more = f" and {len(pieces) - 12} more" * (len(pieces) > 12)
    return f"Cutting leaves {prime_m:,.0f} m prime ({prime_m / coil.length_m:.0%}): {spans}{more}."


def _span(defect: Defect) -> Span:
    return defect.position_m, defect.position_m + defect.length_mm / 1000


def _heavily_marked(coil: Coil, defects: Iterable[Defect], percent: float) -> Iterator[Span]:
    areas: Counter[int] = Counter()
    for defect in defects:
        first, last = (int(metres // _AREA_STEP_M) for metres in _span(defect))
        for step in range(first, last + 1):
            areas[step] += round(defect.area_mm2 / (last - first + 1))
    most_mm2 = percent / 100 * coil.strip_mm2 / coil.inspected_m * _AREA_STEP_M
    return (
        (n * _AREA_STEP_M, (n + 1) * _AREA_STEP_M) for n, mm2 in areas.items() if mm2 > most_mm2
    )
