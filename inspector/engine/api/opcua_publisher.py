"""The read-only OPC UA server for plant systems. Its names follow OPC 40100's where they fit."""

import asyncio
import threading
from datetime import UTC, datetime

from inspector.config.plant import Publishing
from inspector.domain.faults import Fault
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.pipeline import Pipeline
from inspector.plant.certificates import der, own_identity, read_certificate
from inspector.plant.factory import certificates_folder
from inspector.plant.opcua_server import Admission, Published, serving
from inspector.sessions.records import CoilResult

_EVERY_S = 0.2
_RETRY_S = 10.0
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
    "ReasonCodes": [""],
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
    "Alarms.Codes": [""],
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
            detail = Message.of(Code.OF_SOURCE, source=settings.url, detail=str(error))
            pipeline.alarms.begin_fault(Fault.SERVER_DOWN, detail)
            closing.wait(_RETRY_S)


async def _serve(settings: Publishing, pipeline: Pipeline, closing: threading.Event) -> None:
    identity = None
    trusted = None
    if settings.security != "none":
        identity = own_identity(certificates_folder(pipeline.station))
        trusted = [der(read_certificate(path)) for path in settings.client_certificates]
    async with serving(settings.url, _EXAMPLES, identity, Admission(trusted)) as tree:
        pipeline.alarms.end_fault(Fault.SERVER_DOWN)
        while not closing.is_set():
            await tree.show(_values(pipeline))
            await asyncio.sleep(_EVERY_S)


def _values(pipeline: Pipeline) -> dict[str, Published | None]:
    status, last = pipeline.status_and_last_coil()
    running = None
    if status.coil and status.judgement:
        running = CoilResult(status.coil, status.judgement)
    return {
        "Station.Name": pipeline.info.station,
        "Station.State": "stuck" if status.is_stuck else status.activity.value,
        "Station.IsSimulated": not pipeline.station.is_live,
        "Station.JobId": status.session,
        "Station.Model": pipeline.info.model.label,
        "Station.Time": datetime.fromtimestamp(int(status.time), UTC),
        "Alarms.Unacknowledged": sum(alarm.needs_ack for alarm in status.alarms),
        "Alarms.Standing": [f"{a.priority}: {a.title}: {a.detail}" for a in status.alarms],
        "Alarms.Codes": [alarm.name for alarm in status.alarms],
        **_coil_values("Coil", running),
        **_coil_values("LastCoil", last),
    }


def _coil_values(group: str, result: CoilResult | None) -> dict[str, Published | None]:
    if result is None:
        return {f"{group}.{name}": None for name in reversed(_COIL)}
    coil = result.coil
    judgement = result.judgement
    values: dict[str, Published | None] = {
        "ReasonCodes": [code.value for code in judgement.reason_codes],
        "Reasons": list(judgement.reasons),
        "Verdict": judgement.verdict,
        "Grade": judgement.grade,
        "CriticalDefects": coil.critical,
        "Defects": coil.defects,
        "DefectAreaPercent": coil.area_percent,
        "CoveragePercent": coil.coverage_percent,
        "LengthM": coil.length_m,
        "Product": coil.product,
        # The id goes last, so that a client which waits for a new one finds that coil's results.
        "PartId": coil.id,
    }
    return {f"{group}.{name}": value for name, value in values.items()}
