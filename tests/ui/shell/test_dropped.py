from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from inspector.imaging.files import write_image
from inspector.ui.shell.dropped import ResultsDialog
from tests.support import strip
from tests.ui.rig import until


def test_dropped_images_are_inspected(rig, tmp_path):
    write_image(tmp_path / "Blech ä.PNG", strip(holes=[(300, 100)]))
    (tmp_path / "cut.jpg").write_bytes(b"\xff\xd8")
    files = QMimeData()
    files.setUrls([QUrl.fromLocalFile(tmp_path / name) for name in ("Blech ä.PNG", "cut.jpg")])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    rig.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, files, *keys))
    dialog = until(lambda: rig.window.findChild(ResultsDialog))
    assert [dialog.table.cell(row, 2)[:13] for row in (0, 1)] == ["1 × hole", "Not inspected"]
    until(lambda: dialog.overlay.image.width() == 640)
