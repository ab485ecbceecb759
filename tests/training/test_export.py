import numpy as np
import pytest

from inspector.resources import RESOURCES
from inspector.simulation.line import SimulatedLine
from training.recipe import load_recipe

torch = pytest.importorskip("torch", reason="needs the training extra")

from training.export import load_network  # noqa: E402


def test_the_bundled_model_gives_what_its_weights_give_in_torch(steel):
    network = load_network(load_recipe("steel"), RESOURCES / "models" / "steel.safetensors")
    image = SimulatedLine(3, defect_rate=100).image(6)
    with torch.no_grad():
        logits = network(torch.from_numpy(image)[None, None].float())
    maps = steel.predict(image)
    assert (maps.defect > 128).any()
    assert np.abs(logits.defect.sigmoid()[0, 0].numpy() * 255 - maps.defect).max() < 0.6
    assert (logits.type[0].argmax(0).numpy() + 1 == maps.type[::4, ::4]).mean() > 0.999
    assert (logits.severity[0].argmax(0).numpy() + 1 == maps.severity[::4, ::4]).mean() > 0.999
