"""The commands that a person can give to the engine. Each is recorded, with who asked."""

from uuid import uuid4

from msgspec import Struct, field

from inspector.domain.controls import ControlName, ControlValue
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message


class _Command(Struct, frozen=True, tag=True, kw_only=True):
    """The engine carries out each `id` once, however often the command is sent."""

    id: str = field(default_factory=lambda: uuid4().hex)
    who: str = ""  # If this is empty, the request's `who` is recorded.


class Acknowledge(_Command, frozen=True):
    key: str
    total: int  # This is the alarm's total when the operator saw it.


class Silence(_Command, frozen=True):
    pass


class Shelve(_Command, frozen=True):
    key: str
    seconds: float
    why: str
    pin: str = ""


class Unshelve(_Command, frozen=True):
    key: str


class Enter(_Command, frozen=True):
    """Enters a parameter or a coil's id, as it was typed. A blank field removes the entry."""

    name: str
    text: str


class KeepFrames(_Command, frozen=True):
    """Saves the next frames whatever the recording policy, to learn clean strip from."""

    count: int


class UseModel(_Command, frozen=True):
    """Switches to a model. If `path` is None, it goes back to the previous model."""

    path: str | None
    pin: str = ""


class AcceptView(_Command, frozen=True):
    """Makes the cameras' present view their reference, as after a change of lamp or lens."""

    pin: str = ""


class SetControl(_Command, frozen=True):
    """Sets a camera's exposure, gain or trigger, and saves it in the station file."""

    camera: int
    name: ControlName
    value: ControlValue
    pin: str = ""


class LogAction(_Command, frozen=True):
    """Records in the session something that was done outside the engine."""

    action: Code
    detail: Message | None = None


Command = (
    Acknowledge
    | Silence
    | Shelve
    | Unshelve
    | Enter
    | KeepFrames
    | UseModel
    | AcceptView
    | SetControl
    | LogAction
)
