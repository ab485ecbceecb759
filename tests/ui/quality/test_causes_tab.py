from inspector.ui.common import theme
from inspector.ui.quality.page import QualityPage
from tests.ui.history import made_history
from tests.ui.rig import drawn, until


def test_it_ranks_the_parameter_that_moved_with_the_defects_and_draws_its_bars(rig, tmp_path):
    made_history(tmp_path)
    page = rig.desktop.page(QualityPage)
    page.filters.period.choose("all")
    page.tabs.setCurrentWidget(page.causes)
    until(lambda: page.causes.associations.text().startswith("1."))
    assert "casting speed" in page.causes.associations.text().splitlines()[0]
    assert drawn(page.causes, theme.ACCENT) > 1000
