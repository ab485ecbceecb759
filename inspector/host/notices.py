"""Collects the licences of what the program is built on."""

import re
from collections.abc import Iterable
from importlib import metadata

from inspector.resources import RESOURCES

BUNDLED = RESOURCES / "THIRD-PARTY-NOTICES.txt"  # It is written when the app is packaged.
_OWN_PACKAGE = "strip-inspector"
_LICENCE_FILE = re.compile("licen[cs]e|copying|notice", re.IGNORECASE)
_TEXT_SUFFIXES = ("", ".txt", ".md", ".rst", ".APACHE", ".BSD")
_QT = (
    "Qt and PySide6 are used under the GNU Lesser General Public License, version 3, and FFmpeg "
    "under version 2.1. They are separate library files, which may be replaced. Their source "
    "code is published by the Qt Project and the FFmpeg project."
)


def notices(also: Iterable[str] = ()) -> str:
    """Returns all licence texts. `also` names packages beyond those that the station needs."""
    if BUNDLED.is_file():
        return BUNDLED.read_text("utf-8")
    fonts = [f"Inter\n\n{path.read_text('utf-8')}" for path in (RESOURCES / "fonts").glob("*.txt")]
    libraries = [_notice(package) for package in packages(also)]
    separator = f"\n\n{'=' * 78}\n"
    return separator.join([_QT, *fonts, *libraries])


def _notice(package: metadata.Distribution) -> str:
    terms = package.metadata["License-Expression"] or package.metadata["License"] or ""
    texts = [
        file.read_binary().decode(errors="replace")
        for file in package.files or ()
        if _LICENCE_FILE.search(str(file)) and file.suffix in _TEXT_SUFFIXES
    ]
    return "\n\n".join([f"{package.name} {package.version}", terms, *texts])


def packages(also: Iterable[str] = ()) -> list[metadata.Distribution]:
    """Returns the packages that the station needs, and all that those need."""
    found: dict[str, metadata.Distribution] = {}
    wanted = [_OWN_PACKAGE, *also]
    while wanted:
        try:
            package = metadata.distribution(wanted.pop())
        except metadata.PackageNotFoundError:
            continue  # It is for another platform.
        if package.name not in found:
            found[package.name] = package
            needs = [need for need in package.requires or () if "extra ==" not in need]
            wanted += [re.split(r"[^\w.-]", need)[0] for need in needs]
    found.pop(_OWN_PACKAGE, None)
    return sorted(found.values(), key=lambda package: package.name.lower())
