"""Runs the README's two commands exactly as they are written, in a fresh copy of the project.

The first command opens a window, so this script needs an X display and xdotool.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
MAX_INSTALL_S = 900
MAX_FIRST_HOLE_S = 180
MAX_CLOSING_S = 60
# A new user has none of these variables.
DEVELOPER_VARIABLES = ("INSPECTOR_DATA", "PYTHONPATH", "QT_QPA_PLATFORM", "VIRTUAL_ENV")


def readme_commands(readme: str) -> list[str]:
    """Returns the content of each `sh` code block."""
    return re.findall(r"^```sh\n(.*?)\n```$", readme, re.MULTILINE | re.DOTALL)


def skipped_tests(pytest_output: str) -> list[str]:
    """Returns the files and test functions that pytest's summary lists as skipped."""
    return sorted(set(re.findall(r"^SKIPPED (tests/[^\s\[]+)", pytest_output, re.MULTILINE)))


def copy_project(target: Path) -> None:
    """Copies the files that git does not ignore, so the copy has no virtual environment."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(command, cwd=PROJECT, text=True).split("\0"):
        if (PROJECT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(PROJECT / name, target / name)


class NewUser:
    """A user who has a fresh copy of the project, and no data from an earlier run."""

    def __init__(self, folder: Path) -> None:
        self._project = folder / "project"
        self._data = folder / "data"
        copy_project(self._project)
        self._environment = {
            name: value for name, value in os.environ.items() if name not in DEVELOPER_VARIABLES
        }
        for name in ("XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_DOCUMENTS_DIR"):
            self._environment[name] = str(self._data)
        self._environment["PIP_QUIET"] = "1"
        # This makes pytest's summary name each skipped test.
        options = os.environ.get("PYTEST_ADDOPTS", "")
        self._environment["PYTEST_ADDOPTS"] = f"{options} --no-fold-skipped"

    def open_station(self, command: str) -> None:
        """Opens the window, acknowledges the first hole in it, and ends it with Ctrl+C."""
        process = self._start(command, output=None)
        try:
            wait_until(process, "the window opened", MAX_INSTALL_S, lambda: bool(find_window()))
            wait_until(process, "a hole was acknowledged", MAX_FIRST_HOLE_S, self._acknowledge_hole)
            os.killpg(process.pid, signal.SIGINT)
            require(process.wait(MAX_CLOSING_S) == 0, "the command ended with status 0")
            require("Traceback" not in self._logs(), "the logs have no traceback")
            require(not list(self._data.rglob("engine.address")), "the engine stopped")
        finally:
            if process.poll() is None:
                stop(process)

    def run_tests(self, command: str) -> list[str]:
        """Runs the tests, and returns those that were skipped."""
        lines = []
        with self._start(command, output=subprocess.PIPE) as process:
            assert process.stdout is not None
            try:
                for line in process.stdout:
                    print(line, end="", flush=True)
                    lines.append(line)
            except KeyboardInterrupt:
                stop(process)
                raise
        require(process.returncode == 0, "the tests passed")
        return skipped_tests("".join(lines))

    def _start(self, command: str, output: int | None) -> "subprocess.Popen[str]":
        print(f"$ {command}", flush=True)
        return subprocess.Popen(
            ["bash", "-c", command],
            cwd=self._project,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            text=True,
            process_group=0,
        )

    def _acknowledge_hole(self) -> bool:
        subprocess.run(["xdotool", "windowfocus", find_window(), "key", "F9"], check=False)
        return "Acknowledged: Hole" in self._logs()

    def _logs(self) -> str:
        return "".join(path.read_text(errors="replace") for path in self._data.rglob("*.log"))


def find_window() -> str:
    """Returns the X id of the station's window, or an empty string."""
    command = ["xdotool", "search", "--onlyvisible", "--limit", "1", "--name", " Inspector$"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def stop(process: "subprocess.Popen[str]") -> None:
    """Ends a command with Ctrl+C, which also stops its engine. Kills it if that fails."""
    os.killpg(process.pid, signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.wait(MAX_CLOSING_S)
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)


def wait_until(
    process: "subprocess.Popen[str]", what: str, timeout_s: float, check: Callable[[], bool]
) -> None:
    """Requires that `check` becomes true in time, and before the process ends."""
    deadline = time.monotonic() + timeout_s
    happened = False
    while not happened and process.poll() is None and time.monotonic() < deadline:
        time.sleep(1)
        happened = check()
    require(happened, what)


def require(holds: bool, what: str) -> None:
    print(f"{'ok' if holds else 'FAILED':<7} {what}", flush=True)
    if not holds:
        sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skipped", type=Path, required=True, help="gets the skipped tests' names")
    options = parser.parse_args()
    commands = readme_commands((PROJECT / "README.md").read_text("utf-8"))
    require(len(commands) == 2, "the README has two commands")
    with tempfile.TemporaryDirectory() as folder:
        user = NewUser(Path(folder))
        user.open_station(commands[0])
        skipped = user.run_tests(commands[1])
    # With an empty list, pytest would run every test a second time.
    require(bool(skipped), "the tests that need an extra were skipped")
    options.skipped.write_text("\n".join(skipped), "utf-8")


if __name__ == "__main__":
    main()
