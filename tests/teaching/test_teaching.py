import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

from inspector.cli import main
from inspector.domain.errors import InspectorError
from inspector.domain.findings import Region
from inspector.domain.frames import Frame
from inspector.domain.pixels import Box
from inspector.engine.inspection import inspect_frame
from inspector.imaging.files import read_image, write_image
from inspector.link.commands import UseModel
from inspector.sessions.model_choice import ModelChoice
from inspector.sessions.session import Sessions
from inspector.simulation.catalogue import TYPE_NAMES
from inspector.simulation.line import SimulatedLine
from inspector.teaching.clean_strip import learn_clean_strip
from inspector.teaching.comparison import compare
from inspector.teaching.results import Comparison, Score
from inspector.teaching.review import Reviewer
from inspector.vision.edges import find_strip
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from tests.support import Line, frames, order, strip
from tests.vision.test_openings import WHITE, disc, drawn


def run(*arguments):
    return main(list(map(str, arguments)))


def stained(image, number):
    """This line's good strip has grey spots, which the bundled model takes for defects."""
    rng, image = np.random.default_rng(number), image.copy()
    spot = np.zeros(image.shape, np.float32)
    cv2.circle(
        spot,
        (int(rng.integers(150, 500)), int(rng.integers(40, 210))),
        int(rng.integers(7, 12)),
        1,
        -1,
    )
    return (image * (1 - 0.4 * cv2.GaussianBlur(spot, (0, 0), 1.5))).astype(np.uint8)


def types_in(model, image):
    return [region.type for region in inspect_image(model, image).regions]


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    for number, image in enumerate(frames(60)):
        write_image(folder / f"{number}.png", stained(image, number))
    assert run("learn", folder, "--out", folder / "own.onnx", "--false-alarms", 5) == 0
    return folder / "own.onnx"


def test_learning_quietens_this_lines_marks_and_keeps_real_ones(learnt, steel):
    model, others = (
        Model(learnt),
        [stained(image, 100 + n) for n, image in enumerate(frames(100)[60:])],
    )
    assert sum(bool(types_in(steel, image)) for image in others) >= 36
    assert sum(bool(types_in(model, image)) for image in others) <= 6
    assert types_in(model, stained(strip(holes=[(560, 100)]), 0)) == ["hole"]
    assert (
        model.card.name,
        model.identity.types[-1],
        learnt.with_suffix(".safetensors").is_file(),
    ) == ("own", "unknown", True)


def test_learning_again_replaces_what_was_learnt(learnt, tmp_path):
    for number, image in enumerate(frames(20)):
        write_image(tmp_path / f"{number}.png", image)
    assert run("learn", tmp_path, "--model", learnt, "--out", tmp_path / "again.onnx") == 0
    assert types_in(Model(tmp_path / "again.onnx"), stained(strip(), 1))
    (tmp_path / "0.png").unlink()
    assert run("learn", tmp_path, "--out", tmp_path / "few.onnx") == 2


def test_a_plain_hole_in_the_good_stretch_never_becomes_normal():
    model, images = Model("steel"), frames(24, [(300, 256 * n + 100) for n in range(24)])
    lesson = learn_clean_strip(model, [(image, {}) for image in images], 10, ["hole"])
    model.card = model.card.model_copy(update={"baseline": lesson.baseline})
    assert (types_in(model, images[0]), lesson.marked_after) == (["hole"], 24)


def test_a_type_that_the_model_never_saw_is_unknown_if_nothing_else():
    clean, folds = (
        SimulatedLine(5, 640, 1.28, rate, left_out=set(TYPE_NAMES) - {"fold"}) for rate in (0, 300)
    )
    baseline = learn_clean_strip(
        Model("steel"), ((clean.image(n), {}) for n in range(0, 200, 5)), 1, ["hole"]
    ).baseline

    def unknown(image):
        return baseline.apply(image, find_strip(image), ())

    cases = [n for n in range(1000, 1250) if (folds.truth(n)[1] == 3).sum() > 1500]
    assert len(cases) >= 10
    assert (
        np.mean([any(r.type == "unknown" for r in unknown(folds.image(n))) for n in cases]) >= 0.8
    )
    assert sum(bool(unknown(clean.image(n))) for n in range(1000, 1100, 5)) <= 1


@pytest.mark.parametrize("shape", [(1, 1), (7, 300), (9, 17), (255, 641), (200, 200)])
def test_a_learnt_model_takes_any_size(learnt, shape):
    assert (
        inspect_image(Model(learnt), np.full(shape, 120, np.uint8)).strip_px == shape[0] * shape[1]
    )


@pytest.fixture
def line(steel, tmp_path):
    line = Line(steel, tmp_path, recording={"frames": "all", "lossless": True})
    images = frames(16, [(560, 256 * n + 100) for n in range(0, 16, 2)])
    for coil, start in enumerate(range(0, 16, 4)):
        for number in range(start, start + 4):
            line.feed(
                stained(images[number], number),
                coil_id=f"C{coil}",
                readings={"tension": 30.0 + number},
            )
    return line


def test_reinspecting_exact_frames_gives_the_same_and_another_model_shows_its_changes(
    line, learnt, tmp_path
):
    line.stop()
    (session,) = Sessions(tmp_path)
    before, count = (session.folder / "session.db").read_bytes(), len(session.defects.all())

    def changes(*options):
        assert run("reinspect", session.folder, *options) == 0
        result = json.loads((session.folder / "reinspection.json").read_text())
        return result["unchanged"], {
            (d["change"], "hole" in d.values()) for d in result["differences"]
        }

    assert changes() == (count, set())
    assert changes("--model", learnt)[1] == {("lost", False)}
    assert {change for change, _ in changes("--model", "demo")[1]} == {"retyped"}
    assert run("reinspect", session.folder, "--threshold", "nothing=0.5") == 2
    assert (session.folder / "session.db").read_bytes() == before


def test_reinspection_knows_that_a_camera_was_backlit(steel, tmp_path):
    camera = {"source": {"kind": "folder", "path": "."}, "backlit": True}
    line = Line(steel, tmp_path, cameras=[camera])
    line.feed(drawn(disc(300, 100, 12), level=WHITE, frames=1, edges=False))
    line.stop()
    (session,) = Sessions(tmp_path)
    assert [defect.type for defect in session.defects.all()] == ["hole"]

    assert run("reinspect", session.folder) == 0

    result = json.loads((session.folder / "reinspection.json").read_text())
    assert (result["unchanged"], result["differences"]) == (1, [])


@pytest.fixture
def reviewed(line, tmp_path):
    reviewer = Reviewer(Sessions(tmp_path)[0])
    items = reviewer.items("open", None, 1, None)
    assert [i.defect.confidence for i in items] == sorted(i.defect.confidence for i in items)
    for item in items:
        if item.frame != 1 or item.defect.critical:
            reviewer.rule(item, "Kim", "confirmed" if item.defect.critical else "rejected")
    first = next(item for item in items if item.frame == 1)
    drawn = Region(
        reviewer.add_type("Weld seam"), 2, 1.0, Box(100, 10, 120, 20), np.ones((10, 20), bool), 200
    )
    reviewer.draw(first, drawn, "Kim")
    reviewer.draw(first, replace(drawn, type="mistake"), "Kim")
    assert reviewer.undo() == first
    assert run("dataset", tmp_path, "--out", tmp_path / "set") == 0
    return tmp_path / "set"


def test_the_data_set_has_the_rulings_and_holds_out_whole_coils(reviewed, tmp_path):
    recipe = yaml.safe_load((reviewed / "recipe.yaml").read_text())
    types = list(recipe["types"])
    (first,) = reviewed.glob("*/masks/*_1.png")
    assert set(np.unique(read_image(first))) == {0, types.index("hole") + 1, 17, 254}
    assert (types[16:], recipe["start_from"], recipe["mm_per_px"]) == (["weld_seam"], "steel", 0.5)
    assert [(p["name"], p["low"], p["high"]) for p in recipe["parameters"]] == [("tension", 30, 45)]
    coils = [
        {
            (int(path.stem.rpartition("_")[2]) - 1) // 4
            for path in reviewed.glob(f"{split}/images/*")
        }
        for split in ("train", "val")
    ]
    assert all(coils)
    assert coils[0].isdisjoint(coils[1])
    assert Sessions(tmp_path)[0].pinned


def test_a_better_model_is_said_to_be_so_and_a_worse_one_is_not(reviewed, learnt, capsys):
    assert run("compare", reviewed, "steel", learnt) == 0
    assert "own is better." in capsys.readouterr().out
    assert run("compare", reviewed, learnt, "steel") == 1


@pytest.mark.parametrize("worse", [{"critical": 4}, {"drawn_holes": 9}, {"false_critical": 1}])
def test_no_other_gain_makes_up_for_a_critical_defect(worse):
    old = Score("old", "", critical=5, drawn_holes=10, found=10, false_marks=500)
    new = replace(old, found=90, false_marks=1, **worse)
    assert Comparison("", 1, old, old, new).objection


def test_fine_tuning_on_the_data_set_learns_its_types_and_parameters(reviewed):
    pytest.importorskip("lightning", reason="the training extra is not installed")
    from training.cli import main as train

    short = ["--set", "schedule.steps=3", "--set", "schedule.batch_pixels=100000"]
    assert (
        train(["fit", str(reviewed / "recipe.yaml"), "--out", str(reviewed / "run"), *short]) == 0
    )
    card = Model(reviewed / "run" / "tuned-set.onnx").card
    assert (card.type_names[-1], card.parameters[0].name, card.simulated) == (
        "weld_seam",
        "tension",
        True,
    )


def test_a_model_is_switched_between_frames_survives_a_restart_and_rolls_back(
    line, learnt, tmp_path
):
    pipeline, image = line.pipeline, stained(frames(18)[16], 3)
    pipeline.admit(Frame(16, image))
    in_hand = pipeline.take_waiting()
    assert order(pipeline, UseModel(str(learnt))).info.model.name == "own"
    pipeline.step(Frame(17, stained(frames(18)[17], 3)))
    pipeline.complete(in_hand, inspect_frame(in_hand, line.clock, ("hole",), 0.0))
    assert Model(ModelChoice(pipeline.station).current()).card.name == "own"
    (tmp_path / "cut.onnx").write_bytes(learnt.read_bytes()[:5000])
    assert "not a usable" in order(pipeline, UseModel(str(tmp_path / "cut.onnx"))).refusals[0]
    assert order(pipeline, UseModel(None)).info.model.name == "steel"
    with pytest.raises(InspectorError, match="none before"):
        ModelChoice(pipeline.station).previous()
    line.stop()
    (session,) = Sessions(tmp_path)
    last = [
        (session.models()[frame.model][1].name, frame.defect_px > 0)
        for frame in session.frames.all()
        if frame.number > 15
    ]
    assert (last, session.gaps.all()) == ([("steel", True), ("own", False)], [])
    assert [(a.who, a.action) for a in session.actions.all()] == [("Kim", "Model changed")] * 2


@pytest.mark.parametrize(
    ("recorded", "options", "protected"),
    [
        (["scratches", "hole"], [], ["scratches", "hole"]),
        ([], [], ["hole"]),
        (["scratches"], ["--critical", "hole"], ["hole"]),
    ],
)
def test_learning_from_a_session_protects_its_critical_types(
    steel, tmp_path, recorded, options, protected
):
    line = Line(steel, tmp_path, recording={"frames": "all"}, alarms={"critical_types": recorded})
    line.feed(*frames(20))
    line.stop()
    assert run("learn", tmp_path, "--out", tmp_path / "own.onnx", *options) == 0
    assert list(Model(tmp_path / "own.onnx").card.baseline.min_contrast) == protected


def test_holes_are_drawn_whatever_the_critical_types_are_called(steel, tmp_path):
    image = strip()
    for role, pixels in {"images": image, "masks": np.zeros_like(image)}.items():
        (tmp_path / "val" / role).mkdir(parents=True)
        write_image(tmp_path / "val" / role / "a.png", pixels)
    about = {"types": [], "critical_types": ["opening"], "held_out": "", "readings": {"a.png": {}}}
    (tmp_path / "about.json").write_text(json.dumps(about))
    renamed = Model("steel", "cpu")
    types = [
        kind.model_copy(update={"name": "opening"}) if kind.name == "hole" else kind
        for kind in renamed.card.types
    ]
    renamed.card = renamed.card.model_copy(update={"types": tuple(types)})
    result = compare(tmp_path, renamed, steel)
    assert (result.there.drawn_holes, result.old.drawn_holes, result.new.drawn_holes) == (1, 1, 0)
