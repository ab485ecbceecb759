"""The stored form of a coil and its verdict."""

from typing import Literal, NamedTuple

from msgspec import Struct

from inspector.domain.coils import Coil, Judgement
from inspector.domain.messages.codes import Code
from inspector.sessions.records import CoilResult
from inspector.sessions.stored_forms.json_text import from_json, to_json
from inspector.sessions.stored_forms.messages import (
    MessageForm,
    code_from_column,
    message_from_form,
    message_to_form,
)


class CoilForm(Struct, frozen=True):
    id: str
    inspected_m: float
    gap_m: float
    strip_mm2: float
    defect_mm2: float
    defects: int
    critical: int
    key: int
    start_run_m: float
    started_at: float
    ended_at: float | None
    named: bool
    partial: bool
    doubts: tuple[str, ...] = ()  # Codes.
    products_m: dict[str, float] = {}
    hits: dict[str, int] = {}
    doubted_at: dict[Code, float] = {}  # Version 0.2.0 did not store this.


class JudgementForm(Struct, frozen=True):
    grade: str
    verdict: Literal["release", "hold", "reject"]
    reasons: tuple[MessageForm | str, ...]


class CoilRow(NamedTuple):
    key: int
    id: str
    totals: str  # A `CoilForm`.
    judgement: str  # A `JudgementForm`.


def coil_to_form(coil: Coil) -> CoilForm:
    return CoilForm(
        id=coil.id,
        inspected_m=coil.inspected_m,
        gap_m=coil.gap_m,
        strip_mm2=coil.strip_mm2,
        defect_mm2=coil.defect_mm2,
        defects=coil.defects,
        critical=coil.critical,
        key=coil.key,
        start_run_m=coil.start_run_m,
        started_at=coil.started_at,
        ended_at=coil.ended_at,
        named=coil.named,
        partial=coil.partial,
        doubts=coil.hold_reasons,
        products_m=coil.products_m,
        hits=coil.rule_counts,
        doubted_at=coil.held_at,
    )


def coil_from_form(form: CoilForm) -> Coil:
    return Coil(
        id=form.id,
        inspected_m=form.inspected_m,
        gap_m=form.gap_m,
        strip_mm2=form.strip_mm2,
        defect_mm2=form.defect_mm2,
        defects=form.defects,
        critical=form.critical,
        key=form.key,
        start_run_m=form.start_run_m,
        started_at=form.started_at,
        ended_at=form.ended_at,
        named=form.named,
        partial=form.partial,
        hold_reasons=tuple(map(code_from_column, form.doubts)),
        products_m=form.products_m,
        rule_counts=form.hits,
        held_at=form.doubted_at,
    )


def judgement_to_form(judgement: Judgement) -> JudgementForm:
    return JudgementForm(
        grade=judgement.grade,
        verdict=judgement.verdict,
        reasons=tuple(map(message_to_form, judgement.reason_messages)),
    )


def judgement_from_form(form: JudgementForm) -> Judgement:
    return Judgement(
        grade=form.grade,
        verdict=form.verdict,
        reason_messages=tuple(map(message_from_form, form.reasons)),
    )


def coil_result_to_row(result: CoilResult) -> CoilRow:
    return CoilRow(
        key=result.coil.key,
        id=result.coil.id,
        totals=to_json(coil_to_form(result.coil)),
        judgement=to_json(judgement_to_form(result.judgement)),
    )


def coil_result_from_row(row: CoilRow) -> CoilResult:
    return CoilResult(
        coil=coil_from_form(from_json(row.totals, CoilForm)),
        judgement=judgement_from_form(from_json(row.judgement, JudgementForm)),
    )
