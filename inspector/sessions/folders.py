"""The names of a session's files, and the search for sessions in a data folder."""

from pathlib import Path

RECORDS = "session.db"
NOTEBOOK = "notebook.db"
DISCARDED = "discarded"  # Retention has begun to remove a session that has this file.
PINNED = "pinned"
PACK_PATTERN = "frames-*.bin"


def pack_path(session: Path, pack: int) -> Path:
    return session / f"frames-{pack:04d}.bin"


def session_folders(place: Path) -> list[Path]:
    """Returns the sessions in a data folder, oldest first, or the one session that is named."""
    if place.name == RECORDS:
        place = place.parent
    if (place / RECORDS).is_file():
        return [place]
    folders = [path.parent for path in place.glob(f"*/{RECORDS}")]
    visible = [folder for folder in folders if not folder.name.startswith(".")]
    kept = [folder for folder in visible if not (folder / DISCARDED).exists()]
    return sorted(kept, key=lambda folder: folder.name)
