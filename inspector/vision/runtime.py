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


def open_session(
    path: Path,
    device: Device,
    warm_up: Callable[[ort.InferenceSession], object],
    threads: int | None,
) -> tuple[ort.InferenceSession, str]:
    """The session after one run, and why it is not on the GPU if that was wanted."""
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
    """Those that this process may use, as far as more of them help."""
    return min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1, 8)


class _NoGpuError(Exception):
    pass


def _on_cuda(path: Path, warm_up: Callable[[ort.InferenceSession], object]) -> ort.InferenceSession:
    if CUDA not in ort.get_available_providers():
        raise _NoGpuError("this build of ONNX Runtime has no CUDA support")
    if not _has_driver():
        raise _NoGpuError("no NVIDIA driver is installed")
    try:
        # Both calls print their troubles, which the reason given below already covers.
        with contextlib.redirect_stdout(io.StringIO()):
            ort.preload_dlls()
            # The default search times every algorithm again for each new frame size.
            session = _create(path, [(CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}), CPU], 1)
        warm_up(session)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise _NoGpuError(f"CUDA failed: {error}") from error
    # A missing library leaves CUDA among the available providers, but not among the session's.
    if session.get_providers()[0] != CUDA:
        raise _NoGpuError("CUDA did not load (the 'gpu' extra installs its libraries)")
    return session


def _has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _create(
    path: Path, providers: list[str | tuple[str, dict[str, str]]], threads: int
) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads
    # Spinning threads would starve acquisition and the window on a small PC.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = ort.InferenceSession(path, options, providers=providers)
    session.disable_fallback()  # Or a GPU fault would move it to the CPU with nobody told.
    return session
