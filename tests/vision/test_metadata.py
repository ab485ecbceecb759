import onnx

from inspector.vision.card import METADATA_KEY
from inspector.vision.metadata import save_with_card
from inspector.vision.model import Model


def test_a_new_card_replaces_every_old_one_and_nothing_else(demo, tmp_path):
    original = onnx.load(demo.path)
    original.metadata_props.add(key="owner", value="Line 1")
    # Version 0.2.0 appended a second card to a model that it taught.
    original.metadata_props.add(key=METADATA_KEY, value=demo.card.model_dump_json())
    onnx.save(original, tmp_path / "old.onnx")
    card = demo.card.model_copy(update={"name": "taught"})

    save_with_card(tmp_path / "old.onnx", card, tmp_path / "new.onnx")

    saved = onnx.load(tmp_path / "new.onnx")
    entries = [(entry.key, entry.value) for entry in saved.metadata_props]
    assert [value for key, value in entries if key == METADATA_KEY] == [card.model_dump_json()]
    assert ("owner", "Line 1") in entries
    assert saved.graph == original.graph
    assert Model(tmp_path / "new.onnx", "cpu").card == card
