"""A surface-inspection station for steel strip."""

import os
import sys
from pathlib import Path

__version__ = "0.2.0"
# This environment variable is set for a command that is to run at the lowest priority.
BACKGROUND = "INSPECTOR_BACKGROUND"

# ONNX Runtime reads this once, on import. A plant PC opens no connection of its own accord.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# OpenCV reads these on import too. It checks the size in an image's header, before it decodes.
MAX_IMAGE_PIXELS = 200_000_000
os.environ["OPENCV_IO_MAX_IMAGE_PIXELS"] = str(MAX_IMAGE_PIXELS)
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def own_command(*arguments: object, windowed: bool = False) -> list[str]:
    """Returns the command that runs this program again. On Windows, `windowed` has no console."""
    windowed = windowed and sys.platform == "win32"
    here = Path(sys.executable)
    if getattr(sys, "frozen", False):
        program = [str(here.with_stem("inspector-window" if windowed else "inspector"))]
    else:
        python = here.with_stem("pythonw") if windowed else here
        # -P keeps the working folder off the import path.
        program = [str(python), "-P", "-m", "inspector"]
    return [*program, *map(str, arguments)]
