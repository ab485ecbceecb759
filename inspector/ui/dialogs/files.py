"""File pickers. They are Qt's own, because the system's pickers block the whole window."""

from pathlib import Path

from PySide6.QtCore import QChildEvent, QEvent, QObject, Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox, QWidget

from inspector.ui.dialogs.host import run_dialog


def pick_file(parent: QWidget, title: str, name_filter: str = "") -> Path | None:
    picker = _picker(parent, title, name_filter)
    picker.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _run(picker)


def pick_folder(parent: QWidget, title: str) -> Path | None:
    picker = _picker(parent, title)
    picker.setFileMode(QFileDialog.FileMode.Directory)
    picker.setOption(QFileDialog.Option.ShowDirsOnly)
    return _run(picker)


def pick_file_to_save(parent: QWidget, title: str, name: str, name_filter: str) -> Path | None:
    picker = _picker(parent, title, name_filter)
    picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    picker.setDefaultSuffix(Path(name).suffix)
    picker.selectFile(name)
    return _run(picker)


class _NonModalMessages(QObject):
    """Stops a picker's own message boxes, such as "Replace it?", from blocking the window."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:  # noqa: N802
        if isinstance(event, QChildEvent) and event.polished():
            if isinstance(event.child(), QMessageBox):
                event.child().installEventFilter(self)
        elif isinstance(watched, QMessageBox) and event.type() == QEvent.Type.Show:
            # QMessageBox's own method would also hide the box.
            QWidget.setWindowModality(watched, Qt.WindowModality.NonModal)
        return False


def _picker(parent: QWidget, title: str, name_filter: str = "") -> QFileDialog:
    picker = QFileDialog(parent, title)
    picker.setOption(QFileDialog.Option.DontUseNativeDialog)
    picker.setSizeGripEnabled(False)
    if name_filter:
        picker.setNameFilter(name_filter)
    if name_field := picker.findChild(QLineEdit, "fileNameEdit"):
        picker.setFocusProxy(name_field)
    picker.resize(820, 480)
    picker.installEventFilter(_NonModalMessages(picker))
    return picker


def _run(picker: QFileDialog) -> Path | None:
    return Path(picker.selectedFiles()[0]) if run_dialog(picker) else None
