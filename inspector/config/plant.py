"""Defines the station file's `feeds`, `parameters`, `outputs` and `publish`."""

import codecs
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationInfo,
    model_validator,
)

from inspector.config.loading import RelativePath, Settings, written_as
from inspector.config.secrets import PortName, Secret, without_login

MAX_READINGS = 200
_CONTROLS = {"cr": "\r", "lf": "\n", "crlf": "\r\n", "etx": "\x03"}


def wire_bytes(text: str) -> bytes:
    """Returns the bytes for a text with backslash escapes, or for a name such as `crlf`."""
    plain = _CONTROLS.get(text.lower()) or codecs.decode(text.encode("latin-1"), "unicode_escape")
    return plain.encode("latin-1")


def _sendable(text: str) -> str:
    try:
        wire_bytes(text)
    except UnicodeError:
        raise ValueError(r"write bytes as ASCII, with escapes such as \r or \x02") from None
    return text


def _opc_tcp(url: str, info: ValidationInfo) -> str:
    if not url.startswith("opc.tcp://"):
        raise ValueError("write it as opc.tcp://HOST:PORT")
    is_from_file = info.context is not None  # The settings in a stored session must always open.
    if "@" in url or (is_from_file and re.search(r"(?i)(password|pwd)=", url)):
        raise ValueError("give the user and the password under their own keys")
    # A port that is not a number may be the start of a password.
    if is_from_file and re.match(r"opc\.tcp://[^/:\[]*:(?!\d*(/|$))", url):
        raise ValueError("write it as opc.tcp://HOST:PORT")
    return url


def _mask(given: Any) -> Any:
    """Takes a mask in hexadecimal or binary too."""
    if not isinstance(given, str):
        return given
    try:
        return int(given, 0)
    except ValueError:
        raise ValueError("write a mask as 63, 0x3F or 0b111111, with no leading zero") from None


Mask = Annotated[PositiveInt, BeforeValidator(_mask)]
Wire = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_sendable)]
OpcUrl = Annotated[str, AfterValidator(_opc_tcp)]
NodeId = Annotated[str, written_as(r"(ns=\d+;)?(i=\d+|[sgb]=.+)", "ns=2;s=Line.Speed or ns=2;i=7")]
Name = Annotated[str, written_as(r"\w[\w .-]{0,63}", "up to 64 letters, digits and _")]
Security = Literal["none", "sign_and_encrypt"]
CheckedPart = Literal["text", "text_etx", "stx_text_etx"]


class Scaled(Settings):
    scale: float = 1.0
    offset: float = 0.0


class SerialField(Scaled):
    field: str  # This is a key, or a column counted from 1.


class Tag(Scaled):
    node: NodeId


def _short_for(key: str) -> BeforeValidator:
    """Returns a validator that lets a plain value be short for `{key: value}`."""

    def expand(given: Any) -> Any:
        return {key: given} if isinstance(given, str | int | float) else given

    return BeforeValidator(expand)


class Validity(Settings):
    field: str
    equals: str | None = None
    bits: Mask | None = None  # All of these are set in a valid line.

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        if (self.equals is None) == (self.bits is None):
            raise ValueError("give either equals or bits")
        return self


class SerialPort(Settings):
    kind: Literal["serial"]
    port: Annotated[PortName, written_as(r"(?!(socket|rfc2217)://[^:]*$).+", "socket://HOST:PORT")]
    baud: PositiveInt = 9600
    framing: Annotated[str, written_as("[5-8][NEOneo][12]", "8N1 or 7E1")] = "8N1"

    @property
    def address(self) -> str:
        return without_login(self.port)

    @property
    def connection(self) -> dict[str, Any]:
        """Returns the settings that all feeds and outputs at this address must share."""
        return self.model_dump(include=set(SerialPort.model_fields))


class OpcUaEndpoint(Settings):
    kind: Literal["opcua"]
    url: OpcUrl
    security: Security = "sign_and_encrypt"
    server_certificate: RelativePath | None = None
    user: str | None = None
    password: Secret | None = Field(None, repr=False)
    password_env: str | None = None

    @property
    def address(self) -> str:
        return self.url

    @property
    def connection(self) -> dict[str, Any]:
        """Returns the settings that all feeds and outputs at this address must share."""
        return {name: getattr(self, name) for name in OpcUaEndpoint.model_fields}

    @model_validator(mode="after")
    def _one_password(self) -> Self:
        passwords = [given for given in (self.password, self.password_env) if given is not None]
        expected_count = 1 if self.user else 0
        if len(passwords) != expected_count:
            raise ValueError("a user goes with either password or password_env")
        return self


class SerialFeed(SerialPort):
    format: Literal["key_value", "json", "columns"] = "key_value"
    fields: dict[Name, Annotated[SerialField, _short_for("field")]] = Field(
        {}, max_length=MAX_READINGS
    )
    separator: Wire | None = None
    terminator: Wire | None = None
    valid: Validity | None = None
    checksum: Literal["xor", "sum", "crc16"] | None = None
    check_byte: Literal["xor", "sum"] | None = None  # A telegram is then STX, text, ETX and this.
    check_covers: CheckedPart = "text_etx"
    start: Wire | None = None
    poll: Wire | None = None
    poll_every_s: float = Field(0.5, ge=0.02, le=3600)
    max_age_s: float = Field(5.0, ge=0.1, le=86_400)

    @property
    def reading_names(self) -> list[str]:
        """Returns the readings that the station file names for this feed."""
        return list(self.fields)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.format == "columns":
            columns = [part.field for part in (*self.fields.values(), self.valid) if part]
            are_numbers = all(column.isdecimal() and int(column) > 0 for column in columns)
            if not self.fields or not are_numbers:
                raise ValueError("columns need fields, each with its column counted from 1")
        if self.check_byte and self.terminator and wire_bytes(self.terminator) != b"\x03":
            raise ValueError("a telegram with a check_byte ends at ETX; remove terminator")
        if self.poll and self.poll_every_s >= self.max_age_s:
            raise ValueError("max_age_s must be longer than poll_every_s")
        return self


class OpcUaFeed(OpcUaEndpoint):
    tags: dict[Name, Annotated[Tag, _short_for("node")]] = Field(max_length=MAX_READINGS)
    interval_s: float = Field(0.1, ge=0.01, le=60)

    @property
    def reading_names(self) -> list[str]:
        """Returns the readings that the station file names for this feed."""
        return list(self.tags)


class ParameterSettings(Settings):
    unit: str | None = Field(None, max_length=16)
    text: bool = False
    min: float | None = None
    max: float | None = None
    upstream_m: float = Field(0.0, ge=0, le=10_000)

    @model_validator(mode="after")
    def _min_below_max(self) -> Self:
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError("min must be below max")
        return self


class OutputSignal(Settings):
    signal: Literal["horn", "stop", "reject", "heartbeat"]
    alarms: tuple[str, ...] | None = None
    invert: bool = False
    distance_m: float = Field(0.0, ge=0, le=10_000)
    margin_m: float = Field(0.5, ge=0, le=1000)
    period_s: float = Field(1.0, ge=0.1, le=60)


class SerialOutput(SerialPort, OutputSignal):
    send_on: Wire | None = None
    send_off: Wire | None = None
    pin: Literal["rts", "dtr"] | None = None

    @property
    def target(self) -> tuple[str, str | None]:
        """Returns what this output writes to. No two outputs may have the same target."""
        return self.port, self.pin or self.send_on

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.send_on is None) == (self.pin is None):
            raise ValueError("give either send_on, with send_off if there is one, or pin")
        return self


class OpcUaOutput(OpcUaEndpoint, OutputSignal):
    node: NodeId

    @property
    def target(self) -> tuple[str, str | None]:
        """Returns what this output writes to. No two outputs may have the same target."""
        return self.url, self.node


class Publishing(Settings):
    url: OpcUrl
    security: Security = "sign_and_encrypt"
    client_certificates: tuple[RelativePath, ...] = ()

    @model_validator(mode="after")
    def _someone_may_read(self) -> Self:
        if self.security != "none" and not self.client_certificates:
            raise ValueError("no client could connect; list client_certificates")
        return self


Feed = Annotated[SerialFeed | OpcUaFeed, Field(discriminator="kind")]
Output = Annotated[SerialOutput | OpcUaOutput, Field(discriminator="kind")]
