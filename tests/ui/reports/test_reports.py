import shutil
import subprocess

import pytest

from tests.support import run_inspector
from tests.ui.history import made_history


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([], ["shift", "rose to", "C39", "casting speed"]),
        (["--coil", "c39"], ["Coil C39", "HOLD", "85.0%", "0.0 to 60.0 m"]),
    ],
)
def test_reports(tmp_path, options, said):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is needed to read a report")
    made_history(tmp_path)
    result = run_inspector(
        "report", tmp_path, "--out", tmp_path / "r.pdf", *options, env={"TZ": "UTC"}
    )
    assert result.returncode == 0, result.stderr
    text = subprocess.run(
        ["pdftotext", "-layout", tmp_path / "r.pdf", "-"],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert [
        words
        for words in [*said, "SIMULATED", "Model made-up"]
        if words not in " ".join(text.split())
    ] == []
