import threading

from inspector.domain.frames import Frame
from inspector.engine import inspection
from inspector.link.messages import Request
from tests.support import frames, make_pipeline


def test_the_status_can_be_read_while_a_preview_is_being_made(steel, monkeypatch):
    pipeline = make_pipeline(steel)
    make_preview = inspection.preview_of
    statuses = []

    def ask_from_another_thread(*arguments):
        asker = threading.Thread(target=lambda: statuses.append(pipeline.status()))
        asker.start()
        asker.join(30)  # It ends at once, unless this thread holds the engine's lock.
        assert statuses
        return make_preview(*arguments)

    monkeypatch.setattr(inspection, "preview_of", ask_from_another_thread)
    (image,) = frames(1)
    pipeline.step(Frame(0, image))
    (piece,) = pipeline.update(Request()).slices
    assert (len(statuses), piece.preview.pixels.tolist()) == (1, image.tolist())
