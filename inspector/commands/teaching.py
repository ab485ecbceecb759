"""`learn`, `dataset`, `compare`, `use` and `reinspect`, which teach a model a line."""

import getpass
import math
import shlex
from contextlib import closing
from pathlib import Path

from inspector.commands.arguments import Commands, Options, add_command, assignment, positive
from inspector.commands.stored import PLACE, opened
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.jobs.channel import send
from inspector.jobs.messages import DataSetWritten, ModelsCompared, ModelWritten, SessionReinspected

_MAX_FALSE_ALARMS_PERCENT = 50


def add_to(commands: Commands) -> None:
    learn = add_command(
        commands, "learn", "learn a line's clean strip, as a new model file", _learn
    )
    learn.add_argument("place", type=Path, metavar="IMAGES_OR_SESSION", help="strip that is good")
    learn.add_argument("--out", type=Path, required=True, metavar="FILE.onnx")
    learn.add_argument("--coil", metavar="ID", help="only this coil")
    learn.add_argument("--from-m", type=float, default=0.0, metavar="M")
    learn.add_argument("--to-m", type=float, default=math.inf, metavar="M")
    learn.add_argument(
        "--false-alarms",
        type=positive,
        default=1.0,
        metavar="PERCENT",
        help="of clean frames that may still get a mark; default: 1",
    )
    learn.add_argument(
        "--critical", nargs="+", metavar="TYPE", help="default: the session's, or hole"
    )

    data = add_command(commands, "dataset", "write reviewed frames and a recipe for them", _dataset)
    data.add_argument("place", type=Path, metavar=PLACE)
    data.add_argument("--out", type=Path, required=True, metavar="DIR")

    again = add_command(commands, "reinspect", "inspect a session's kept frames again", _reinspect)
    again.add_argument("place", type=Path, metavar="SESSION")
    again.add_argument(
        "--threshold", type=assignment, action="append", default=[], metavar="TYPE=0.9"
    )
    again.add_argument("--out", type=Path, metavar="FILE.json", help="default: in the session")
    for command in (learn, data, again):
        command.add_argument(
            "--model", metavar="NAME_OR_FILE", help="default: the session's, or steel"
        )

    compare = add_command(commands, "compare", "score two models on held-out frames", _compare)
    compare.add_argument("data_set", type=Path, metavar="DATASET")
    compare.add_argument("old", metavar="OLD_MODEL")
    compare.add_argument("new", metavar="NEW_MODEL")

    use = add_command(commands, "use", "switch a running station's model, or roll it back", _use)
    use.add_argument("station", type=Path, metavar="STATION")
    use.add_argument("model", metavar="NAME_OR_FILE_OR_previous")


def _model_of(options: Options) -> str:
    """Returns --model, or else the model that was last used at the place, or else steel."""
    from inspector.sessions.folders import session_folders
    from inspector.sessions.model_choice import find_used

    if options.model or not session_folders(options.place):
        return str(options.model or "steel")
    with opened(options.place) as sessions:
        return find_used(sessions[-1])


def _critical_types_at(place: Path) -> tuple[str, ...]:
    """Returns the last session's critical types, or else those that a station has by default."""
    from inspector.config.rules import AlarmRules
    from inspector.sessions.folders import session_folders

    recorded: tuple[str, ...] = ()
    if session_folders(place):
        from inspector.sessions.session import Sessions

        with closing(Sessions.required(place)) as sessions:
            recorded = sessions[-1].settings.critical_types
    return recorded or AlarmRules().critical_types


def _learn(options: Options) -> None:
    from inspector.batch.progress import counted
    from inspector.teaching.clean_strip import MAX_FRAMES, learn_clean_strip
    from inspector.teaching.frame_selection import good_frames
    from inspector.vision.metadata import save_with_card
    from inspector.vision.model import Model

    if options.out.suffix.lower() != ".onnx" or options.false_alarms > _MAX_FALSE_ALARMS_PERCENT:
        raise InspectorError(
            "give an --out that ends in .onnx, "
            f"and --false-alarms of at most {_MAX_FALSE_ALARMS_PERCENT}"
        )
    model = Model(_model_of(options))
    critical_types = options.critical or _critical_types_at(options.place)
    frames = good_frames(options.place, options.coil, options.from_m, options.to_m, MAX_FRAMES)
    lesson = learn_clean_strip(
        model, counted(frames, "Learning"), options.false_alarms, critical_types
    )
    card = model.card.model_copy(update={"name": options.out.stem, "baseline": lesson.baseline})
    save_with_card(model.path, card, options.out)
    print(
        f"Of {lesson.baseline.frames} frames, {lesson.marked_before} had a mark. "
        f"Of as many others like them, expect about {lesson.marked_after} to have one now.",
        *lesson.report,
        f"Model: {options.out}",
        sep="\n",
    )
    send(ModelWritten(str(options.out)))


def _dataset(options: Options) -> None:
    from inspector.teaching.data_set import write_data_set
    from inspector.vision.model import Model

    model = Model(_model_of(options), "cpu")
    with opened(options.place) as sessions:
        print(*write_data_set(sessions, model, options.out), sep="\n")
    fit = [
        "inspector-train",
        "fit",
        str(options.out / "recipe.yaml"),
        "--out",
        str(options.out / "run"),
    ]
    print(f"To fine-tune, where the training extra is installed:\n  {shlex.join(fit)}")
    send(DataSetWritten(str(options.out)))


def _compare(options: Options) -> int:
    from inspector.teaching.comparison import compare
    from inspector.teaching.results import comparison_path, save
    from inspector.vision.model import Model

    old = Model(options.old)
    new = Model(options.new)
    result = compare(options.data_set, old, new)
    if Path(options.new).is_file():
        save(result, comparison_path(new.path))
    print(f"On {result.frames} held-out frames ({result.held_out}):")
    for label, before, after in [("", "old", "new"), *result.rows()]:
        print(f"  {label:<30} {before:>12} {after:>12}")
    print(result.verdict)
    send(ModelsCompared(is_better=not result.objection))
    return 1 if result.objection else 0


def _use(options: Options) -> None:
    from inspector.launcher.locks import is_running
    from inspector.link.client import LinkClient
    from inspector.link.commands import UseModel

    station = load_station(options.station)
    if not is_running(station.data_dir):
        raise InspectorError("the station is not running; set `model` in its file instead")
    name = str(Path(options.model).resolve()) if Path(options.model).is_file() else options.model
    pin = getpass.getpass("Engineer's PIN: ") if station.engineer_pin else ""
    command = UseModel(None if name == "previous" else name, pin)
    with closing(LinkClient(station.data_dir, status_only=True)) as link:
        update = link.carry_out(command, getpass.getuser())
    print(f"In use: {update.info.model.label}")


def _reinspect(options: Options) -> None:
    from inspector.batch.progress import counted
    from inspector.domain.readings import as_number
    from inspector.teaching.reinspection import reinspect
    from inspector.teaching.results import reinspection_path, save
    from inspector.vision.model import Model

    thresholds = {name: as_number(value) or 0.0 for name, value in options.threshold}
    with opened(options.place) as sessions:
        if len(sessions) > 1:
            raise InspectorError(f"{options.place} holds several sessions; name one")
        session = sessions[0]
        model = Model(_model_of(options))
        result = reinspect(session, counted(session.frames.kept(), "Inspecting"), model, thresholds)
    out = options.out or reinspection_path(session.folder)
    save(result, out)
    print(result.summary, f"Each change: {out}", sep="\n")
    send(SessionReinspected(str(out)))
