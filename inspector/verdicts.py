"""Release, hold or reject. The engine, the window and the reports all ask here."""

from collections.abc import Iterator
from typing import Protocol

from inspector.config.quality import QualitySettings
from inspector.domain.coils import Coil, Judgement, Verdict, shown_coverage_percent
from inspector.domain.defects import Defect
from inspector.domain.grading import REJECT, grade
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message


class GradingSettings(Protocol):
    """The settings that coils are judged by. They are a station's, or a stored session's."""

    @property
    def grades(self) -> dict[str, float]: ...

    @property
    def quality(self) -> QualitySettings: ...


def matching_rules(defect: Defect, station: GradingSettings) -> list[str]:
    """Returns the rules of all products that it meets, as the coil's may not be known yet."""
    return [
        _key(product, rule.name)
        for product, rule_set in station.quality.products.items()
        for rule in rule_set.rules
        if rule.meets(defect)
    ]


def judge(coil: Coil, station: GradingSettings, *, so_far: bool = False) -> Judgement:
    """Grades a coil and gives its verdict. `so_far` judges a running coil as if it had ended."""
    name, product = station.quality.rule_set(coil.product)
    limits = product.grades or station.grades
    area_grade = grade(coil.area_percent, limits)
    reasons: dict[Verdict, list[Message]] = {"reject": [], "hold": []}
    if area_grade == REJECT:
        too_large = Message.of(
            Code.AREA_OVER_LIMIT,
            area_percent=coil.area_percent or 0.0,
            limit_percent=max(limits.values()),
        )
        reasons["reject"].append(too_large)
    for rule in product.rules:
        count = coil.rule_counts.get(_key(name, rule.name), 0)
        if count > rule.allowed:
            reason = Message.of(
                Code.RULE_EXCEEDED, rule=rule.name, count=count, allowed=rule.allowed
            )
            reasons[rule.verdict].append(reason)
    reasons["hold"] += _hold_reasons(coil, product.min_coverage_percent)
    if coil.ended_at is None and not so_far:
        reasons["hold"].append(Message(Code.END_NOT_SEEN))
    verdict: Verdict = next((each for each in reasons if reasons[each]), "release")
    return Judgement(area_grade, verdict, (*reasons["reject"], *reasons["hold"]))


def _hold_reasons(coil: Coil, min_coverage_percent: float) -> Iterator[Message]:
    if coil.critical:
        yield Message.of(Code.CRITICAL_DEFECTS, count=coil.critical)
    allowed_gap_m = coil.length_m * (100 - min_coverage_percent) / 100
    if coil.gap_m > allowed_gap_m or not coil.strip_mm2:
        yield Message.of(
            Code.LOW_COVERAGE,
            coverage_percent=shown_coverage_percent(coil),
            needed_percent=min_coverage_percent,
        )
    if coil.partial:
        yield Message(Code.PARTLY_SEEN)
    yield from map(Message, coil.hold_reasons)


def _key(product: str, rule: str) -> str:
    return f"{product}/{rule}"
