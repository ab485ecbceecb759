"""Opens an ONNX Runtime session on the best device that really works."""

import contextlib
import ctypes
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path

import onnxruntime as ort

from inspector.config.station import Device
from inspector.domain.errors import InspectorError

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
_MAX_USEFUL_CORES = 8
_LOG_ONLY_FATAL = 4


def open_session(
    path: Path,
    device: Device,
    warm_up: Callable[[ort.InferenceSession], object],
    threads: int | None,
) -> tuple[ort.InferenceSession, str]:
    """Returns a session that has run once, and why it is not on the GPU if that was wanted."""
    no_gpu = ""
    if device != "cpu":
        try:
            return _on_cuda(path, warm_up), ""
        except _NoGpuError as error:
            no_gpu = str(error)
        if device == "cuda":
            raise InspectorError(
                f"the GPU is required (device: cuda), but {no_gpu}. "
                "Put that right, or set device to auto to allow the CPU."
            )
    session = _create(path, [CPU], threads or cores())
    warm_up(session)
    return session, no_gpu


def cores() -> int:
    """Returns how many cores this process may use, up to the number that still helps."""
    available = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(available or 1, _MAX_USEFUL_CORES)


class _NoGpuError(Exception):
    """Says why the GPU cannot be used."""


def _on_cuda(path: Path, warm_up: Callable[[ort.InferenceSession], object]) -> ort.InferenceSession:
    if CUDA not in ort.get_available_providers():
        raise _NoGpuError("this build of ONNX Runtime has no CUDA support")
    if not has_driver():
        raise _NoGpuError("no NVIDIA driver is installed")
    try:
        # Both calls print their troubles, which the reason given below already covers.
        with contextlib.redirect_stdout(io.StringIO()):
            ort.preload_dlls()
            # The default search times every algorithm again for each new frame size.
            cuda = (CUDA, {"cudnn_conv_algo_search": "HEURISTIC"})
            session = _create(path, [cuda, CPU], threads=1)
        warm_up(session)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise _NoGpuError(f"CUDA failed: {error}") from error
    # A missing library leaves CUDA among the available providers, but not among the session's.
    if session.get_providers()[0] != CUDA:
        raise _NoGpuError("CUDA did not load (the 'gpu' extra installs its libraries)")
    return session


def has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _create(
    path: Path, providers: list[str | tuple[str, dict[str, str]]], threads: int
) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.log_severity_level = _LOG_ONLY_FATAL
    options.intra_op_num_threads = threads
    # Spinning threads would starve acquisition and the window on a small PC.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = ort.InferenceSession(path, options, providers=providers)
    session.disable_fallback()  # Otherwise a GPU fault would silently move it to the CPU.
    return session
