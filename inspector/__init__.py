"""A surface-inspection station for steel strip."""

import os
import sys

__version__ = "0.1.0"
BACKGROUND = "INSPECTOR_BACKGROUND"  # Set for a command that is to run at the lowest priority.

# ONNX Runtime reads this once, on import. A plant PC opens no connection of its own accord.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# OpenCV reads these on import too. It checks the size in an image's header, before it decodes.
MAX_IMAGE_PIXELS = 200_000_000
os.environ["OPENCV_IO_MAX_IMAGE_PIXELS"] = str(MAX_IMAGE_PIXELS)
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def own_command(*arguments: object) -> list[str]:
    """The command line that runs this program again, packaged or not."""
    # -P keeps the working folder off the import path.
    program = [] if getattr(sys, "frozen", False) else ["-P", "-m", "inspector"]
    return [sys.executable, *program, *map(str, arguments)]
