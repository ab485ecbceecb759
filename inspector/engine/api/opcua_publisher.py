"""The read-only OPC UA server for plant systems. Its names follow OPC 40100's where they fit."""

import asyncio
import threading
from datetime import UTC, datetime

from inspector.config.plant import Publishing
from inspector.domain.coils import Coil, Judgement
from inspector.domain.faults import Fault
from inspector.engine.pipeline import Pipeline
from inspector.plant.certificates import der, own_identity, read_certificate
from inspector.plant.factory import certificates_folder
from inspector.plant.opcua_server import Admission, Published, serving

_EVERY_S = 0.2
_COIL: dict[str, Published] = {
    "PartId": "",
    "Product": "",
    "LengthM": 0.0,
    "CoveragePercent": 0.0,
    "DefectAreaPercent": 0.0,
    "Defects": 0,
    "CriticalDefects": 0,
    "Grade": "",
    "Verdict": "",
    "Reasons": [""],
}
_EXAMPLES: dict[str, Published] = {
    "Station.Name": "",
    "Station.State": "",
    "Station.IsSimulated": False,
    "Station.JobId": "",
    "Station.Model": "",
    "Station.Time": datetime.now(UTC),
    "Alarms.Unacknowledged": 0,
    "Alarms.Standing": [""],
    **{
        f"{group}.{name}": example
        for group in ("Coil", "LastCoil")
        for name, example in _COIL.items()
    },
}


def publish(settings: Publishing, pipeline: Pipeline, closing: threading.Event) -> None:
    """Runs until it is closed, and tries again for as long as it cannot listen."""
    while not closing.is_set():
        try:
            asyncio.run(_serve(settings, pipeline, closing))
        except Exception as error:  # Inspection goes on without it.
            with pipeline.books() as ledger:
                ledger.watch.condition(Fault.SERVER_DOWN, f"{settings.url}: {error}")
            closing.wait(10)


async def _serve(settings: Publishing, pipeline: Pipeline, closing: threading.Event) -> None:
    identity, trusted = None, None
    if settings.security != "none":
        identity = own_identity(certificates_folder(pipeline.station))
        trusted = [der(read_certificate(path)) for path in settings.client_certificates]
    async with serving(settings.url, _EXAMPLES, identity, Admission(trusted)) as tree:
        with pipeline.books() as ledger:
            ledger.watch.condition(Fault.SERVER_DOWN, "")
        while not closing.is_set():
            await tree.show(_values(pipeline))
            await asyncio.sleep(_EVERY_S)


def _values(pipeline: Pipeline) -> dict[str, Published | None]:
    with pipeline.books() as ledger:
        status, last = pipeline.status(), ledger.last_closed
    return {
        "Station.Name": pipeline.setup.station,
        "Station.State": status.activity.value if status.stalled_s < 3 else "stuck",
        "Station.IsSimulated": not pipeline.station.is_live,
        "Station.JobId": status.session,
        "Station.Model": pipeline.setup.model.label,
        "Station.Time": datetime.fromtimestamp(int(status.time), UTC),
        "Alarms.Unacknowledged": sum(alarm.needs_ack for alarm in status.alarms),
        "Alarms.Standing": [f"{a.priority}: {a.title}: {a.detail}" for a in status.alarms],
        **_coil("Coil", status.coil, status.judgement),
        **_coil("LastCoil", *((last.coil, last.judgement) if last else (None, None))),
    }


def _coil(group: str, coil: Coil | None, judged: Judgement | None) -> dict[str, Published | None]:
    values: list[Published | None] = [None] * len(_COIL)
    if coil and judged:
        values = [coil.id, coil.product, coil.length_m, coil.coverage_percent, coil.area_percent]
        values += [coil.defects, coil.critical, judged.grade, judged.verdict, list(judged.reasons)]
    # The id goes last, so that a client which waits for a new one finds that coil's results.
    return dict(reversed([(f"{group}.{name}", v) for name, v in zip(_COIL, values, strict=True)]))
