"""Settings that are hidden whenever they are written out, unless `REVEAL` is the context."""

import hashlib
import hmac
import os
import re
from typing import Annotated

from pydantic import Field, PlainSerializer, SerializationInfo

REVEAL = {"reveal": True}
_HIDDEN = "***"
_URL_PARTS = re.compile(
    r"(?P<login>[^/?]*@)?(?P<host>([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?)(?P<path>[/?][^@]*)?"
)


def without_secrets(url: str) -> str:
    """Returns a camera's URL with only its scheme, host and port.

    Cameras take passwords before the host, and some take them in the path or the query.
    If a password could be mistaken for the host, the host is hidden too.
    """
    scheme, _, rest = url.partition("://")
    parts = _URL_PARTS.fullmatch(rest)
    if parts is None:
        return f"{scheme}://{_HIDDEN}"
    login = f"{_HIDDEN}@" if parts["login"] else ""
    path = parts["path"] or ""
    if len(path) > 1:
        path = path[0] + _HIDDEN
    return f"{scheme}://{login}{parts['host']}{path}"


def without_login(port: str) -> str:
    """Returns a serial port's name or URL without any user and password."""
    return re.sub(r"://.*@", f"://{_HIDDEN}@", port)


def _hidden(text: str, info: SerializationInfo) -> str:
    return text if info.context == REVEAL else _HIDDEN


def _hidden_url(url: str, info: SerializationInfo) -> str:
    return url if info.context == REVEAL else without_secrets(url)


def _hidden_login(port: str, info: SerializationInfo) -> str:
    return port if info.context == REVEAL else without_login(port)


Secret = Annotated[str, PlainSerializer(_hidden)]
PortName = Annotated[str, PlainSerializer(_hidden_login)]
SecretUrl = Annotated[str, PlainSerializer(_hidden_url)]
PinHash = Annotated[Secret, Field(pattern=r"^[0-9a-f]{16}:[0-9a-f]{64}$")]


def hash_pin(pin: str, salt: str | None = None) -> str:
    salt = salt or os.urandom(8).hex()
    return f"{salt}:{hashlib.pbkdf2_hmac('sha256', pin.encode(), salt.encode(), 100_000).hex()}"


def pin_opens(pin: str, hashed: str | None) -> bool:
    return hashed is None or hmac.compare_digest(hash_pin(pin, hashed.split(":")[0]), hashed)
