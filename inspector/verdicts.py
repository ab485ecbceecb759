"""Release, hold or reject. The engine, the window and the reports all ask here."""

from typing import Protocol

from inspector.config.quality import QualitySettings
from inspector.domain.coils import Coil, Judgement, Verdict, coverage_text
from inspector.domain.defects import Defect
from inspector.domain.grading import REJECT, grade


class GradingSettings(Protocol):
    """The settings that coils are judged by. They are a station's, or a stored session's."""

    @property
    def grades(self) -> dict[str, float]: ...

    @property
    def quality(self) -> QualitySettings: ...


def hits(defect: Defect, station: GradingSettings) -> list[str]:
    """The grading rules that it meets, in every product: the coil's may not be known yet."""
    return [
        _key(product, rule.name)
        for product, rule_set in station.quality.products.items()
        for rule in rule_set.rules
        if rule.meets(defect)
    ]


def judge(coil: Coil, station: GradingSettings, *, so_far: bool = False) -> Judgement:
    """`so_far` judges a running coil as if it had ended."""
    name, product = station.quality.rule_set(coil.product)
    limits = product.grades or station.grades
    area_grade = grade(coil.area_percent, limits)
    found: list[tuple[Verdict, str]] = []
    if area_grade == REJECT:
        area = f"Defect area {coil.area_percent:.2f}% is over {max(limits.values()):g}%"
        found.append(("reject", area))
    for rule in product.rules:
        if (count := coil.hits.get(_key(name, rule.name), 0)) > rule.allowed:
            found.append((rule.verdict, f"{rule.name}: {count}, with {rule.allowed} allowed"))
    if coil.critical:
        found.append(("hold", f"{coil.critical} critical defect{'s' * (coil.critical > 1)}"))
    allowed_gap_m = coil.length_m * (100 - product.min_coverage_percent) / 100
    if coil.gap_m > allowed_gap_m or not coil.strip_mm2:
        least = f"{product.min_coverage_percent:g}%"
        found.append(("hold", f"Only {coverage_text(coil)}% inspected, and {least} is needed"))
    if coil.partial:
        found.append(("hold", "Its head or tail passed while the station was off"))
    found.extend(("hold", doubt) for doubt in coil.doubts)
    if coil.ended_at is None and not so_far:
        found.append(("hold", "Its end has not been seen"))
    found.sort(key=lambda finding: finding[0] != "reject")
    return Judgement(area_grade, found[0][0] if found else "release", tuple(r for _, r in found))


def _key(product: str, rule: str) -> str:
    return f"{product}/{rule}"
