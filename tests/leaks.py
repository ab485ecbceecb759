"""Finds the threads, child processes, timers and widgets that a test leaves behind."""

import gc
import sys
import threading
import time
import weakref
from contextlib import suppress

import psutil

GRACE_S = 30.0  # Only a test that leaks waits this long.
# Python starts these once, and keeps them until it exits.
_SHARED_PROCESSES = ("multiprocessing.resource_tracker", "multiprocessing.forkserver")
# pyzmq and tqdm each keep one thread for the process. Python lists a native library's thread as
# a dummy, even after it has ended.
_SHARED_THREADS = ("GarbageCollectorThread", "TMonitor", "_DummyThread")


class LeakCheck:
    """Notes what is running when it is made. `finish` names whatever has been added since."""

    def __init__(self):
        self._threads_before = set(threading.enumerate())
        self._processes_before = set(_child_processes())
        self._qt = _QtCheck() if "PySide6.QtWidgets" in sys.modules else None

    def finish(self, grace_s=GRACE_S):
        """Returns a line for each leak. It kills leaked processes, to spare the later tests."""
        deadline = time.monotonic() + grace_s
        if self._qt:
            self._qt.stop_recording()
        while (leaks := self._find()) and time.monotonic() < deadline:
            time.sleep(0.05)
            # A widget or a thread pool in a reference cycle ends only when it is collected.
            gc.collect()
        for process in self._new_processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return leaks

    def _find(self):
        leaks = self._qt.find() if self._qt else []
        leaks += [f"thread {thread!r}" for thread in self._new_threads()]
        for process in self._new_processes():
            with suppress(psutil.NoSuchProcess):
                leaks.append(f"process {' '.join(process.cmdline())}")
        return leaks

    def _new_threads(self):
        return [
            thread
            for thread in threading.enumerate()
            if thread not in self._threads_before and type(thread).__name__ not in _SHARED_THREADS
        ]

    def _new_processes(self):
        return [process for process in _child_processes() if process not in self._processes_before]


class _QtCheck:
    """Records each timer that is started, because Qt has no list of them."""

    def __init__(self):
        from PySide6.QtCore import QTimer
        from PySide6.QtWidgets import QApplication

        self._windows_before = weakref.WeakSet(QApplication.topLevelWidgets())
        self._timers = weakref.WeakSet()
        self._original_start = QTimer.start

        def start(timer, *arguments):
            self._timers.add(timer)
            self._original_start(timer, *arguments)

        QTimer.start = start

    def stop_recording(self):
        from PySide6.QtCore import QTimer

        QTimer.start = self._original_start

    def find(self):
        from PySide6.QtCore import QEvent
        from PySide6.QtWidgets import QApplication
        from shiboken6 import isValid

        application = QApplication.instance()
        if application is None:
            return []
        application.processEvents()
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        leaks = [
            f"widget {type(widget).__name__}"
            for widget in QApplication.topLevelWidgets()
            if widget not in self._windows_before
        ]
        leaks += [
            f"timer of {timer.interval()} ms"
            for timer in self._timers
            if isValid(timer) and timer.isActive()
        ]
        return leaks


def _child_processes():
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.status() == psutil.STATUS_ZOMBIE:
                continue
            command = " ".join(process.cmdline())
            if not any(name in command for name in _SHARED_PROCESSES):
                yield process
