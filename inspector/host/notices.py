"""The licences of what the program is built on."""

import re
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata

from inspector.resources import RESOURCES

BUNDLED = RESOURCES / "THIRD-PARTY-NOTICES.txt"  # Written when the app is packaged.
_QT = (
    "Qt and PySide6 are used under the GNU Lesser General Public License, version 3, and FFmpeg "
    "under version 2.1. They are separate library files, which may be replaced. Their source "
    "code is published by the Qt Project and the FFmpeg project."
)


def notices(also: Iterable[str] = ()) -> str:
    if BUNDLED.is_file():
        return BUNDLED.read_text("utf-8")
    parts = [
        _QT,
        *(f"Inter\n\n{path.read_text('utf-8')}" for path in (RESOURCES / "fonts").glob("*.txt")),
    ]
    for package in packages(also):
        about = package.metadata
        files = (
            f for f in package.files or () if re.search("licen[cs]e|copying|notice", str(f), re.I)
        )
        texts = (
            f.read_binary().decode(errors="replace")
            for f in files
            if f.suffix in ("", ".txt", ".md", ".rst", ".APACHE", ".BSD")
        )
        terms = about["License-Expression"] or about["License"] or ""
        parts.append("\n\n".join([f"{package.name} {package.version}", terms, *texts]))
    return f"\n\n{'=' * 78}\n".join(parts)


def packages(also: Iterable[str] = ()) -> list[metadata.Distribution]:
    """All that the station needs, and all that those need."""
    found: dict[str, metadata.Distribution] = {}
    wanted = ["strip-inspector", *also]
    while wanted:
        with suppress(metadata.PackageNotFoundError):  # It is for another platform.
            if (package := metadata.distribution(wanted.pop())).name not in found:
                found[package.name] = package
                needs = (need for need in package.requires or () if "extra ==" not in need)
                wanted += [re.split(r"[^\w.-]", need)[0] for need in needs]
    return sorted(
        (p for name, p in found.items() if name != "strip-inspector"), key=lambda p: p.name.lower()
    )
