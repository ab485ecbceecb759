"""Times the whole station as real processes, on a folder of frames, with recording on.

python -m tools.time_station FOLDER [--paper MODEL.onnx] [--soak MINUTES]

It needs a display, such as xvfb-run gives. `--paper` is the first paper's network, for the ratio.
"""

import argparse
import json
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer
from PySide6.QtWidgets import QApplication

from inspector import own_command
from inspector.config.targets import load_station
from inspector.imaging.files import list_images, read_image
from inspector.launcher.engine_handle import EngineHandle
from inspector.launcher.launch_request import LaunchRequest
from inspector.link.client import LinkClient
from inspector.sessions.session import Sessions
from inspector.ui.common.theme import apply_theme
from inspector.ui.live.line_view import LivePage
from inspector.ui.shell.window import MainWindow
from inspector.vision.model import Model

_SECONDS = 15
_SETTLING_S = 3


@contextmanager
def station_file(frames: Path, fps: float) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        source = {"kind": "folder", "path": str(frames.resolve()), "fps": fps, "loop": True}
        (path := Path(folder, "station.yaml")).write_text(
            json.dumps({"name": "Timing", "cameras": [{"source": source}]})
        )
        yield path


def recorded_rate(station: Path) -> float:
    """Frames a second, from the session itself."""
    with closing(Sessions(station.parent / "sessions")) as sessions:
        session = sessions[0]
        settled_at = session.started_at + _SETTLING_S
        times = [frame.time for frame in session.frames.all() if frame.time > settled_at]
        rate = (len(times) - 1) / (max(times) - min(times))
        alarms = [event.alarm for event in session.alarms.events()]
        faults = {alarm.title for alarm in alarms if not alarm.key.startswith("defect")}
        gb_per_hour = session.size_bytes / session.frames.count() * rate * 3.6e-6
        print(
            f"  {rate:.0f} frames/s, {len(session.gaps.all())} gaps, {gb_per_hour:.0f} GB/h, "
            f"alarms {sorted(faults)}"
        )
    return rate


def time_headless(frames: Path) -> float:
    with station_file(frames, 10_000) as path:
        subprocess.run(
            own_command("run", path, "--headless", "--duration", _SECONDS),
            check=True,
            capture_output=True,
        )
        print("Headless:")
        return recorded_rate(path)


class _Paints(QObject):
    def __init__(self) -> None:
        super().__init__()
        self.times: list[float] = []

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:  # noqa: N802
        self.times += [time.monotonic()] * (event.type() == QEvent.Type.Paint)
        return False


def time_window(frames: Path) -> float:
    with station_file(frames, 10_000) as path:
        (station := EngineHandle(LaunchRequest(station=load_station(path), file=path))).start()
        window = MainWindow(station, lambda _: station)
        paints = _Paints()
        loop = QEventLoop()
        window.resize(1920, 1080)
        window.show()
        window.desktop.page(LivePage).view.strip.views["top"].installEventFilter(paints)
        QTimer.singleShot(1000 * _SECONDS, loop.quit)
        loop.exec()
        window.leave()
        between_s = np.diff([at for at in paints.times if at > paints.times[0] + _SETTLING_S])
        print(
            f"With the window, painting at {1 / between_s.mean():.0f} Hz, longest stall "
            f"{1000 * between_s.max():.0f} ms:"
        )
        return recorded_rate(path)


@contextmanager
def launched(frames: Path, fps: float) -> Iterator[psutil.Popen]:
    with (
        station_file(frames, fps) as path,
        closing(LinkClient(path.parent / "sessions", status_only=True)) as link,
    ):
        started = time.monotonic()
        window = psutil.Popen(own_command("run", path), stderr=subprocess.DEVNULL)
        while not (
            (update := link.poll(0.01)) and update.status.coil and update.status.coil.inspected_m
        ):
            time.sleep(0.005)
        print(
            f"Launch, with the window, to the first inspected frame: "
            f"{time.monotonic() - started:.2f} s"
        )
        yield window
        window.send_signal(signal.SIGINT)
        window.wait()


def soak(frames: Path, minutes: float) -> None:
    with launched(frames, 40) as window:
        for step in range(1, 11):
            time.sleep(6 * minutes)
            each = [p.memory_info().rss / 1e6 for p in (window, *window.children(recursive=True))]
            print(
                f"After {step * minutes / 10:g} min: {sum(each):.0f} MB, of window, "
                f"launcher and engine {np.round(each)}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path)
    parser.add_argument("--paper", type=Path)
    parser.add_argument("--soak", type=float, metavar="MINUTES")
    options = parser.parse_args()
    if options.soak:
        soak(options.frames, options.soak)
        return
    headless = time_headless(options.frames)
    if options.paper:
        model = Model(options.paper)
        times_s = []
        for image in map(read_image, list_images(options.frames)[:8]):
            started = time.perf_counter()
            model.predict(image)
            times_s.append(time.perf_counter() - started)
        print(
            f"The paper's network: {1000 * min(times_s):.0f} ms at best; headless is "
            f"{headless * min(times_s):.0f}× its rate"
        )
    apply_theme(QApplication([]))
    print(f"  That is {time_window(options.frames) / headless:.0%} of headless")
    with launched(options.frames, 40):
        time.sleep(2)


if __name__ == "__main__":
    main()
