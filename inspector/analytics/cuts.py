"""Works out where to cut a coil so that most of it is prime."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from inspector.domain.coils import Coil
from inspector.domain.defects import Defect
from inspector.domain.grading import REJECT, grade
from inspector.verdicts import GradingSettings

Span = tuple[float, float]
MARGIN_M = 0.5
_AREA_STEP_M = 10.0
_MAX_NAMED_PIECES = 12


def prime_pieces(
    coil: Coil, defects: Sequence[Defect], gaps: Iterable[Span], settings: GradingSettings
) -> list[Span]:
    """Returns the long enough pieces that have no gap, and nothing that holds the coil."""
    _, product = settings.quality.rule_set(coil.product)
    bad = list(gaps)
    bad += [_span(defect) for defect in defects if defect.critical]
    for rule in product.rules:
        meeting = [_span(defect) for defect in defects if rule.meets(defect)]
        if len(meeting) > rule.allowed:
            bad += meeting
    limits = product.grades or settings.grades
    if grade(coil.area_percent, limits) == REJECT:
        bad += _heavily_marked(coil, defects, max(limits.values()))
    return longest_rest(coil.length_m, bad, product.min_piece_m)


def longest_rest(length_m: float, bad: Iterable[Span], min_piece_m: float) -> list[Span]:
    """Returns the pieces that are left when the bad spans are cut out, with a margin."""
    pieces = []
    from_m = 0.0
    tail = (length_m + MARGIN_M, length_m)
    for start_m, end_m in [*sorted(bad), tail]:
        to_m = min(start_m - MARGIN_M, length_m)
        if to_m - from_m >= min_piece_m:
            pieces.append((from_m, to_m))
        from_m = max(from_m, end_m + MARGIN_M)
    return pieces


def describe(pieces: Sequence[Span], coil: Coil, settings: GradingSettings) -> str:
    if not pieces:
        _, product = settings.quality.rule_set(coil.product)
        return f"No prime piece of {product.min_piece_m:g} m can be cut from it."
    if pieces[0] == (0, coil.length_m):
        return "Nothing that was seen needs cutting out."
    prime_m = sum(end_m - start_m for start_m, end_m in pieces)
    named = pieces[:_MAX_NAMED_PIECES]
    spans = ", ".join(f"{start_m:.1f} to {end_m:.1f} m" for start_m, end_m in named)
    if len(pieces) > len(named):
        spans += f" and {len(pieces) - len(named)} more"
    return f"Cutting leaves {prime_m:,.0f} m prime ({prime_m / coil.length_m:.0%}): {spans}."


def _span(defect: Defect) -> Span:
    return defect.position_m, defect.position_m + defect.length_mm / 1000


def _heavily_marked(coil: Coil, defects: Iterable[Defect], max_percent: float) -> Iterator[Span]:
    """Yields each step of the coil in which defects cover more than this share of the strip."""
    areas_mm2: Counter[int] = Counter()
    for defect in defects:
        if not defect.counts:
            continue
        start_m, end_m = _span(defect)
        steps = range(int(start_m // _AREA_STEP_M), int(end_m // _AREA_STEP_M) + 1)
        for step in steps:
            areas_mm2[step] += round(defect.area_mm2 / len(steps))
    max_mm2 = max_percent / 100 * coil.strip_mm2 / coil.inspected_m * _AREA_STEP_M
    for step, area_mm2 in areas_mm2.items():
        if area_mm2 > max_mm2:
            yield step * _AREA_STEP_M, (step + 1) * _AREA_STEP_M
