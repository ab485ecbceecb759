from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest

from inspector.domain.errors import InspectorError
from inspector.vision import runtime
from inspector.vision.batching import Batcher
from inspector.vision.card import INPUT, OUTPUTS, PARAMETER_INPUT
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from tests.support import strip, wait_for


@pytest.mark.parametrize("gain", [0.7, 1, 1.3])
def test_a_hole_is_found_where_it_is_and_the_dark_beyond_the_edges_is_not(steel, gain):
    image = cv2.convertScaleAbs(strip(holes=[(300, 100)]), alpha=gain)
    findings = inspect_image(steel, image)
    (hole,) = findings.regions
    assert (hole.type, hole.severity) == ("hole", 3)
    assert hole.box == pytest.approx((280, 80, 321, 121), abs=4)
    assert findings.strip_px == pytest.approx((strip() > 30).sum(), rel=0.01)


def test_each_frame_gets_its_own_result(steel):
    frames = [strip(), strip(holes=[(300, 100)])] * 2
    assert [len(inspect_image(steel, frame).regions) for frame in frames] == [0, 1, 0, 1]


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 1), (5, 13), (33, 31), (137, 401)])
def test_any_size_works(steel, shape):
    findings = inspect_image(steel, np.full(shape, 120, np.uint8))
    assert findings.type_map(steel.card.type_names).shape == shape
    assert findings.strip_px == shape[0] * shape[1]


def test_only_bytes_cross_into_and_out_of_the_graph(steel):
    graph = onnx.load(steel.path).graph
    kinds = {port.type.tensor_type.elem_type for port in [*graph.input, *graph.output]}
    assert kinds == {onnx.TensorProto.UINT8}


def test_a_file_that_is_no_model_is_refused(steel, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(steel.path.read_bytes()[:100_000])
    with pytest.raises(InspectorError, match=r"cut\.onnx: not a usable ONNX model"):
        Model(tmp_path / "cut.onnx")
    bare = onnx.load(steel.path)
    del bare.metadata_props[:]
    onnx.save(bare, tmp_path / "bare.onnx")
    with pytest.raises(InspectorError, match="does not describe itself"):
        Model(tmp_path / "bare.onnx")


@pytest.mark.parametrize("driver_found", [False, True])
def test_without_a_gpu_auto_says_why_and_cuda_refuses(monkeypatch, driver_found):
    if runtime.has_driver():
        pytest.skip("this machine has a GPU")
    monkeypatch.setattr(runtime, "has_driver", lambda: driver_found)
    model = Model("steel", "auto")
    assert model.provider == runtime.CPU
    assert model.no_gpu_reason
    with pytest.raises(InspectorError, match="the GPU is required"):
        Model("steel", "cuda")


def test_the_gpu_agrees_with_the_cpu_on_alternating_frames(steel):
    model = Model("steel", "auto")
    if model.provider != runtime.CUDA:
        pytest.skip(model.no_gpu_reason)
    for frame in [strip(), strip(holes=[(300, 100)])] * 3:
        assert (
            np.abs(model.predict(frame).defect.astype(int) - steel.predict(frame).defect).max() <= 4
        )


def test_skipping_the_dark_beyond_the_edges_changes_nothing_that_is_found(steel):
    wide = np.pad(strip(holes=[(300, 100), (90, 200)]), ((0, 0), (700, 333)), constant_values=6)
    whole = steel.predict(wide)
    cut = steel.predict_between(wide, 700, 1340, {})
    assert cut.defect.shape == whole.defect.shape
    assert np.mean((cut.defect > 128) != (whole.defect > 128)) < 1e-4 < np.mean(cut.defect > 128)


def test_frames_that_are_batched_each_get_their_own_result(demo):
    session = onnxruntime.InferenceSession(demo.path, providers=[runtime.CPU])
    images = [strip(holes=[(100 + 40 * n, 100)], columns=640 + 64 * (n % 2)) for n in range(12)]
    frames = [image[None, None] for image in images]
    parameters = [
        np.float32([demo.card.encode({"lubricant_flow": 10.0 + 3 * n})]) for n in range(12)
    ]
    sizes = []
    callers = []

    def run(frames, parameters):
        return session.run(OUTPUTS, {INPUT: frames, PARAMETER_INPUT: parameters})

    def run_once_all_wait(frames, parameters):
        sizes.append(len(frames))
        wait_for(lambda: len(callers) == 12)
        return run(frames, parameters)

    def call(frames, parameters):
        callers.append(frames)
        return batcher(frames, parameters)

    batcher = Batcher(run_once_all_wait)
    with ThreadPoolExecutor(12) as threads:
        together = list(threads.map(call, frames, parameters))
    assert sum(sizes) == 12
    assert len(sizes) <= 3
    for alone, batched in zip(map(run, frames, parameters), together, strict=True):
        assert np.abs(alone[0].astype(int) - batched[0]).max() <= 1
