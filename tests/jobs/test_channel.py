"""A job's messages reach its parent as data, and a terminal gets only text."""

import os
import subprocess
import sys

import pytest

from inspector.domain.errors import InspectorError
from inspector.imaging.files import write_image
from inspector.jobs.channel import CHANNEL_VARIABLE
from inspector.jobs.messages import FilesInspected, ModelDescribed, Notice, Progress, decode
from inspector.jobs.run import result_of
from tests.support import run_inspector, strip

AS_A_JOB = {CHANNEL_VARIABLE: "1"}
COUNTING = """
import os
from inspector.batch.progress import progress_bar
from inspector.jobs import channel

channel.open_if_wanted()
os.write(1, b"From a native library\\n")
with progress_bar("Counting", 4, delay=0) as bar:
    bar.update(1)
    bar.refresh()
"""


def messages_in(text):
    return [decode(line.encode()) for line in text.splitlines()]


def test_a_job_sends_data_where_a_terminal_gets_text(tmp_path):
    write_image(tmp_path / "a.png", strip())
    arguments = ("inspect", tmp_path / "a.png", tmp_path / "gone.png", "--out", tmp_path / "out")
    typed = run_inspector(*arguments)
    job = run_inspector(*arguments, env=os.environ | AS_A_JOB)
    notice, result = (m for m in messages_in(job.stdout) if not isinstance(m, Progress))
    assert isinstance(notice, Notice)
    assert result == FilesInspected(str(tmp_path / "out" / "results.json"))
    assert f"inspector: {notice.text}" in typed.stderr
    assert typed.stdout == f"Images: 1. Defects: 0. Unreadable: 1. Results: {result.results_file}\n"
    assert typed.stdout in job.stderr
    assert typed.returncode == job.returncode == 1


def test_progress_is_sent_and_no_text_gets_between_the_messages():
    job = subprocess.run(
        [sys.executable, "-c", COUNTING],
        env=os.environ | AS_A_JOB,
        capture_output=True,
        text=True,
        check=True,
    )
    assert set(messages_in(job.stdout)) == {Progress("Counting", 0), Progress("Counting", 0.25)}
    assert job.stderr == "From a native library\n"


def test_a_short_job_gives_its_result_or_raises_its_reason(steel):
    assert result_of(ModelDescribed, "model", "steel").type_names == steel.card.region_types
    with pytest.raises(InspectorError, match=r"absent\.onnx") as raised:
        result_of(ModelDescribed, "model", "absent.onnx")
    assert not str(raised.value).startswith("inspector:")
