import json

from inspector.cli import main


def test_it_prints_what_the_model_says_of_itself(steel, capsys):
    assert main(["model", "steel"]) == 0
    card = json.loads(capsys.readouterr().out)
    assert card["name"] == "steel"
    assert tuple(kind["name"] for kind in card["types"]) == steel.card.type_names
