"""A stored history with a drift and a gap, for the Quality page and the reports."""

from inspector.simulation.line import SimulatedLine
from tests.support import make_station
from tools.made_history import History


def made_history(folder):
    line = SimulatedLine(1, 512, causes=["casting_speed"])
    how = {
        "factor": lambda coil: 2 if coil >= 30 else 1,
        "unseen": lambda coil, m: coil == 39 and m < 60,
    }
    History(make_station(data_dir=folder), line, 400, started_at=1_799_994_000, **how).write(2, 20)
