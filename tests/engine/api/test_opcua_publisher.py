import asyncio
import threading

from asyncua import Client

from inspector.config.plant import Publishing
from inspector.domain.frames import Frame
from inspector.engine.api.opcua_publisher import publish
from tests.support import frames, free_port, make_pipeline, wait_for

NAMES = ("LastCoil.PartId", "LastCoil.Reasons", "LastCoil.ReasonCodes", "Alarms.Codes")


async def read_last_coil(url):
    try:
        async with Client(url, 30) as client:
            values = await client.read_values([client.get_node(f"ns=2;s={n}") for n in NAMES])
    except OSError:
        return None
    return values if values[0] else None


def test_a_held_coil_is_published_with_its_reasons_and_their_codes(steel):
    pipeline = make_pipeline(steel)
    for number, image in enumerate(frames(4, holes=[(300, 100)])):
        pipeline.step(Frame(number, image, coil_id="K1" if number < 3 else "K2"))
    settings = Publishing(url=f"opc.tcp://127.0.0.1:{free_port()}", security="none")
    closing = threading.Event()
    server = threading.Thread(target=publish, args=(settings, pipeline, closing))
    server.start()
    try:
        values = wait_for(lambda: asyncio.run(read_last_coil(settings.url)))
    finally:
        closing.set()
        server.join()
    assert values == ["K1", ["1 critical defect"], ["critical_defects"], ["hole"]]
