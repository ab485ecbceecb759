import asyncio
import subprocess

import pytest
import yaml
from asyncua import Client, ua
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256

from inspector.config.targets import load_station
from inspector.diagnostics.check import check_station
from inspector.plant.certificates import own_identity
from inspector.plant.opcua_server import Admission
from inspector.resources import RESOURCES
from tests.plant.rig import Plc
from tests.running_engine import write_settings
from tests.support import command, free_port, run_inspector, wait_for

SIMULATOR = [
    {"source": {"kind": "simulator", "width_px": 512, "coil_length_m": 10, "defect_rate": 0}}
]
PASSWORD = "c0rrect-h0rse"


@pytest.fixture(scope="module")
def plc(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plc")
    identity = own_identity(folder, "plc")
    plc = Plc(identity=identity, admission=Admission(login=("qa", PASSWORD)))
    plc.certificate = str(identity.certificate)
    plc.other = str(own_identity(folder, "other").certificate)
    plc.set(tension=41.0)
    plc.plug_in()
    yield plc
    plc.unplug()


def feed(plc, **changes):
    login = {"user": "qa", "password": PASSWORD, "server_certificate": plc.certificate}
    return {k: v for k, v in {**plc.feed("tension"), **login, **changes}.items() if v is not None}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, None),
        ({"password": "wr0ng"}, "refuses this user or password"),
        ({"user": None, "password": None}, "wants a user and password"),
        ({"password": None, "password_env": "NOT_SET"}, "NOT_SET is not set"),
        ({"server_certificate": None}, "certificate is not trusted yet"),
        ({"server_certificate": "other"}, "certificate is not the one in other.der"),
        ({"security": "none"}, "only secured connections"),
        ({"tags": {"tension": "ns=2;s=Nothing"}}, "BadNodeIdUnknown"),
    ],
)
def test_a_refusal_names_its_cause(plc, tmp_path, changes, cause):
    if changes.get("server_certificate"):
        changes = {"server_certificate": plc.other}
    path = write_settings(tmp_path, cameras=SIMULATOR, feeds=[feed(plc, **changes)])
    failed = [r.text for r in check_station(load_station(path), 30) if r.state == "FAILED"]
    assert [cause in text for text in failed] == [True] * bool(cause)
    assert "wr0ng" not in str(failed)


def test_the_password_is_in_no_log_and_no_session(plc, tmp_path):
    path = write_settings(tmp_path, cameras=SIMULATOR, feeds=[feed(plc)])
    result = run_inspector("run", path, "--headless", "--duration", 4)
    stored = b"".join(
        file.read_bytes() for file in (tmp_path / "sessions").rglob("*") if file.is_file()
    )
    assert f"good{plc.url}".encode() in stored
    assert PASSWORD.encode() not in stored + result.stderr.encode()


def test_results_are_published_read_only_to_trusted_clients(engine, tmp_path):
    url = f"opc.tcp://127.0.0.1:{free_port()}"
    mes, stranger = (own_identity(tmp_path, name) for name in ("mes", "stranger"))
    publish = {"url": url, "client_certificates": [str(mes.certificate)]}
    station = engine(cameras=SIMULATOR, line={"speed_m_per_min": 200}, publish=publish)
    station.until(lambda status: status.coil and status.coil.id == "SIM-0002")

    async def visit(identity):
        client = Client(url, 30)
        client.application_uri = identity.uri
        try:
            await client.set_security(
                SecurityPolicyBasic256Sha256, identity.certificate, identity.key
            )
        except OSError:
            return None
        async with client:
            names = ("Station.IsSimulated", "LastCoil.PartId", "LastCoil.LengthM")
            nodes = [client.get_node(f"ns=2;s={name}") for name in names]
            with pytest.raises(ua.UaStatusCodeError):
                await nodes[1].write_value("changed")
            values = await client.read_values(nodes)
            return values[1] and values

    simulated, coil, length_m = wait_for(lambda: asyncio.run(visit(mes)))
    assert (simulated, coil[:4], round(length_m)) == (True, "SIM-", 10)
    with pytest.raises(ua.UaStatusCodeError):
        asyncio.run(visit(stranger))


def test_the_simulated_plant_example_runs_the_whole_chain(engine, tmp_path):
    ports = {"4840": str(free_port()), "7010": str(free_port())}
    text = (RESOURCES / "stations" / "simulated-plant.yaml").read_text()
    for old, new in ports.items():
        text = text.replace(old, new)
    simulate = command("simulate", "--opcua-port", ports["4840"], "--serial-port", ports["7010"])
    with subprocess.Popen(
        [*simulate, "--speed", "200"], stderr=subprocess.PIPE, text=True
    ) as plant:
        try:
            assert "SIMULATED" in plant.stderr.readline()
            station = engine(**yaml.safe_load(text))
            status = station.until(lambda s: s.activity.value == "stopped")
        finally:
            plant.terminate()
    assert status.alarms[0].title in ("Hole", "Edge crack")
    assert status.coil.id.startswith("SIM-")
    assert {reading.quality for reading in status.readings} == {"good"}
