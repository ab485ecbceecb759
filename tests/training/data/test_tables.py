import pytest

from inspector.domain.errors import InspectorError
from tests.training.data.example_sets import VOC_FILES, first_train_image, make_set


@pytest.mark.parametrize(
    "table",
    [
        "file,oven_temperature,grade\na.png,812.5,B",
        "Line 1 export\n\nImage;Oven Temperature (°C);GRADE;\n;;;\nimages\\A.PNG;812,5; b ;",
        "grade\tnote\tfilename\toven temperature\nB\t\ta\t812.5",
    ],
)
def test_parameter_tables_as_spreadsheets_save_them(tmp_path, table):
    recipe = make_set(tmp_path, "voc", {**VOC_FILES, "p.csv": table}, table="p.csv")
    assert first_train_image(recipe, tmp_path).readings == {"oven_temperature": 812.5, "grade": "B"}


def test_an_empty_cell_is_missing_and_an_unclear_one_is_refused(tmp_path):
    files = {**VOC_FILES, "p.csv": "file;oven_temperature;grade\na;n/a;\nb;-;A"}
    assert (
        first_train_image(make_set(tmp_path, "voc", files, table="p.csv"), tmp_path).readings == {}
    )
    files["p.csv"] = "file;oven_temperature;grade\na;1,250;A"
    with pytest.raises(InspectorError, match="decimals or thousands"):
        first_train_image(make_set(tmp_path, "voc", files, table="p.csv"), tmp_path)
