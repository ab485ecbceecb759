"""The Quality page and the shift report judge every product."""

import shutil
import subprocess

import pytest

from inspector.simulation.line import SimulatedLine
from inspector.ui.quality.page import QualityPage
from tests.support import make_station, run_inspector
from tests.ui.rig import until
from tools.made_history import History

LATE_SHIFT = 1_799_935_200  # This is 14:00 UTC. Coil 100 begins then.
PRODUCTS = ("Panel", "Tube", "Can", "Rail", "Blade")


def write_history(folder):
    """Only Blade drifts, and it is neither the latest product nor among the commonest."""
    History(
        make_station(data_dir=folder, quality={"time_zone": "UTC"}),
        SimulatedLine(1, 512),
        400,
        started_at=LATE_SHIFT - 100 * 80,
        product=lambda coil: PRODUCTS[coil % 5],
        factor=lambda coil: 2.5 if coil >= 100 and coil % 5 == 4 else 1,
    ).write(2, 67)


def test_the_page_charts_the_drifting_product_and_offers_the_others(rig, tmp_path):
    write_history(tmp_path)
    page = rig.desktop.page(QualityPage)
    page.filters.period.choose("all")
    until(lambda: page.drift.text().startswith("Blade: Defects per 100 m rose to"))
    tab = page.trend
    assert (tab.trend.product, tab.product.count()) == ("Blade", 5)
    tab.product.choose("Tube")
    tab.product.activated.emit(tab.product.currentIndex())
    assert tab.trend.product == "Tube"
    tab.signals.selectRow([signal.product for signal in tab.signals.items].index("Blade"))
    assert tab.trend.product == "Blade"


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="it needs poppler to read the PDF")
def test_the_report_names_the_drift_and_what_it_was_judged_against(tmp_path):
    write_history(tmp_path)
    assert run_inspector("report", tmp_path, "--out", tmp_path / "shift.pdf").returncode == 0
    text = subprocess.check_output(["pdftotext", tmp_path / "shift.pdf", "-"], text=True)
    assert text.index("Blade") < text.index("rose to") < text.index("Panel")
    assert text.count("Judged against earlier history: 80 subgroups") == len(PRODUCTS)
