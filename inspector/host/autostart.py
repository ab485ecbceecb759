"""Opens a station's window when this user logs on, which a line PC does by itself at boot."""

import re
import subprocess
import sys
from pathlib import Path

from platformdirs import user_config_path

from inspector import own_command

_NAME = "Inspector"


def _command(station: Path) -> list[str]:
    return own_command("run", station.resolve(), "--full-screen", windowed=True)


if sys.platform == "win32":
    import winreg

    _RUN = r"Software\Microsoft\Windows\CurrentVersion\Run"

    def set_autostart(station: Path | None) -> None:
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN) as key:
            line = subprocess.list2cmdline(_command(station)) if station else ""
            winreg.SetValueEx(key, _NAME, 0, winreg.REG_SZ, line)
            if station is None:
                winreg.DeleteValue(key, _NAME)

    def starts_by_itself(station: Path) -> bool:
        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN) as key:
                line: str = winreg.QueryValueEx(key, _NAME)[0]
        except FileNotFoundError:
            return False
        return line == subprocess.list2cmdline(_command(station))

else:

    def set_autostart(station: Path | None) -> None:
        """One station for each user. None removes it."""
        if station is None:
            _file().unlink(missing_ok=True)
        else:
            _file().parent.mkdir(parents=True, exist_ok=True)
            _file().write_text(_entry(station), "utf-8")

    def starts_by_itself(station: Path) -> bool:
        return _file().is_file() and _file().read_text("utf-8") == _entry(station)

    def _file() -> Path:
        return user_config_path("autostart") / "inspector.desktop"

    def _entry(station: Path) -> str:
        """A desktop entry quotes its arguments, and then escapes the whole line again."""
        quoted = ('"' + re.sub(r'(["`$\\])', r"\\\1", part) + '"' for part in _command(station))
        line = " ".join(quoted).replace("\\", "\\\\").replace("%", "%%")
        return f"[Desktop Entry]\nType=Application\nName={_NAME}\nExec={line}\n"
