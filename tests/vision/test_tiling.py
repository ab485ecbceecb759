import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inspector.simulation.line import SimulatedLine
from inspector.vision.tiling import tiles


@given(st.integers(1, 90), st.integers(1, 90), st.integers(1, 40), st.integers(8, 200))
def test_tiles_cover_once_on_the_grid_and_away_from_cuts(rows, columns, reach, tile):
    shape = (8 * rows, 8 * columns)
    covered = np.zeros(shape, int)
    for seen, kept in tiles(shape, 8, reach, tile):
        covered[kept.slices] += 1
        assert all(side % 8 == 0 for side in (*seen, *kept))
        assert seen.union(kept.grown(reach).clipped(shape)) == seen
    assert (covered == 1).all()


def test_tiled_results_equal_one_pass(steel):
    line = SimulatedLine(3, 1500, defect_rate=100)
    image = np.vstack([line.image(number) for number in range(6)])[:1501]
    assert len(tiles(image.shape, 32, steel.card.reach_px, 1024)) >= 4
    whole = steel.predict(image)
    tiled = steel.predict(image, tile_px=1024)
    assert (whole.defect > 128).mean() > 0.005
    assert np.abs(whole.defect.astype(int) - tiled.defect).max() <= 1
    assert (whole.type != tiled.type).mean() < 1e-4
