"""Checks for what Qt needs of a Linux system. Qt itself would abort without naming a package.

This file has the only list of those packages. `install.sh` runs it before anything is installed,
so it must import nothing but the standard library and `inspector.domain.errors`.
"""

import argparse
import ctypes
import os
import sys
from collections.abc import Mapping

from inspector.domain.errors import InspectorError

# Each library's package on Debian and Ubuntu, and on Fedora and its relatives.
Packages = Mapping[str, tuple[str, str]]
QT: Packages = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libX11.so.6": ("libx11-6", "libX11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
X11: Packages = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}
SOUND: Packages = {
    "libgssapi_krb5.so.2": ("libgssapi-krb5-2", "krb5-libs"),
    "libpulse.so.0": ("libpulse0", "pulseaudio-libs"),
    "libva-drm.so.2": ("libva-drm2", "libva"),
}


def require_desktop() -> None:
    if sys.platform != "linux":
        return
    default_platform = "wayland" if "WAYLAND_DISPLAY" in os.environ else "xcb"
    platform = os.environ.get("QT_QPA_PLATFORM") or default_platform
    require_qt(X11 if platform == "xcb" else {})
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        raise InspectorError("there is no display for a window; use 'inspector run --headless'")


def require_qt(also: Packages | None = None) -> None:
    needed = {**QT, **(also or {})}
    if sys.platform == "linux" and missing_packages(needed):
        raise InspectorError(
            f"Qt needs system libraries that are missing.\n{remedy({**needed, **SOUND})}"
        )


def missing_packages(libraries: Packages) -> list[tuple[str, str]]:
    return [packages for library, packages in libraries.items() if not _loads(library)]


def remedy(libraries: Packages) -> str:
    missing = missing_packages(libraries)
    debian = " ".join(sorted({package for package, _ in missing}))
    fedora = " ".join(sorted({package for _, package in missing}))
    return (
        f"  Debian, Ubuntu: sudo apt-get install {debian}\n"
        f"  Fedora, RHEL:   sudo dnf install {fedora}"
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def main() -> None:
    """Prints the missing Debian packages, or advice on installing them, or nothing."""
    parser = argparse.ArgumentParser()
    parser.add_argument("output", choices=["packages", "advice"])
    output = parser.parse_args().output
    libraries = {**QT, **X11, **SOUND}
    missing = missing_packages(libraries) if sys.platform == "linux" else []
    if not missing:
        return
    if output == "packages":
        print(*(debian for debian, _ in missing))
    else:
        print(f"The window needs system libraries that are missing.\n{remedy(libraries)}")


if __name__ == "__main__":
    main()
