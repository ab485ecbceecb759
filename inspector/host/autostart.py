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
    from contextlib import suppress

    _RUN = r"Software\Microsoft\Windows\CurrentVersion\Run"

    def set_autostart(station: Path | None) -> None:
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN) as key:
            if station is None:
                with suppress(FileNotFoundError):
                    winreg.DeleteValue(key, _NAME)
            else:
                line = subprocess.list2cmdline(_command(station))
                winreg.SetValueEx(key, _NAME, 0, winreg.REG_SZ, line)

    def starts_by_itself(station: Path) -> bool:
        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN) as key:
                line: str = winreg.QueryValueEx(key, _NAME)[0]
        except FileNotFoundError:
            return False
        return line == subprocess.list2cmdline(_command(station))

else:

    def set_autostart(station: Path | None) -> None:
        """Sets the one station that starts for this user. None means that no station starts."""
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
        """Returns the desktop entry. Its format quotes each argument, and then escapes the line."""
        escaped = [re.sub(r'(["`$\\])', r"\\\1", part) for part in _command(station)]
        line = " ".join(f'"{part}"' for part in escaped)
        line = line.replace("\\", "\\\\").replace("%", "%%")
        return f"[Desktop Entry]\nType=Application\nName={_NAME}\nExec={line}\n"
