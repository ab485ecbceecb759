"""The check for leaks finds each kind, and lets a test pass if all has ended in time."""

import subprocess
import sys
import threading
from pathlib import Path

from tests.leaks import LeakCheck

LEAKING_TEST = """
import threading
from functools import partialmethod

from tests.leaks import LeakCheck

LeakCheck.finish = partialmethod(LeakCheck.finish, grace_s=0)


def test_that_leaks():
    threading.Thread(target=threading.Event().wait, name="forgotten", daemon=True).start()
"""


def test_a_leak_fails_the_test_that_made_it(tmp_path):
    (tmp_path / "test_leaking.py").write_text(LEAKING_TEST, "utf-8")
    options = ["-c", "pyproject.toml", "-p", "tests.conftest", "-p", "no:cacheprovider"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", *options, tmp_path / "test_leaking.py"],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    assert "The test left behind: thread <Thread(forgotten" in result.stdout


def test_a_thread_that_ends_within_the_grace_period_is_no_leak():
    check = LeakCheck()
    threading.Timer(0.2, lambda: None).start()
    assert check.finish() == []


def test_a_child_process_is_found_and_killed():
    check = LeakCheck()
    child = subprocess.Popen(
        [sys.executable, "-c", "print(flush=True); input()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    with child:
        child.stdout.readline()
        leaks = check.finish(grace_s=0)
        assert child.wait() != 0
    assert leaks
    assert all(leak.startswith("process") and "input()" in leak for leak in leaks)
