"""Makes the engine's loading of a model last as long as a test wants."""

import threading

from inspector.vision.model import Model


class SlowLoading:
    def __init__(self, monkeypatch):
        self.count = 0
        self._finished = threading.Event()
        monkeypatch.setattr("inspector.engine.api.command_handler.Model", self._load)

    def finish(self):
        self._finished.set()

    def _load(self, *arguments, **options):
        self.count += 1
        assert self._finished.wait(120)
        return Model(*arguments, **options)
