"""Hides secret settings whenever they are written out, unless `REVEAL` is the context."""

import hashlib
import hmac
import os
import re
from typing import Annotated

from pydantic import Field, PlainSerializer, SerializationInfo

REVEAL = {"reveal": True}
_HIDDEN = "***"
_SALT_BYTES = 8
_HASH_ROUNDS = 100_000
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
    """Returns `SALT:HASH`, as `engineer_pin` holds it. Without a salt, it draws a new one."""
    salt = salt or os.urandom(_SALT_BYTES).hex()
    digest = hashlib.pbkdf2_hmac("sha256", pin.encode(), salt.encode(), _HASH_ROUNDS)
    return f"{salt}:{digest.hex()}"


def pin_opens(pin: str, hashed: str | None) -> bool:
    """Says whether the PIN is right. If no PIN has been set, any is right."""
    if hashed is None:
        return True
    salt = hashed.split(":")[0]
    return hmac.compare_digest(hash_pin(pin, salt), hashed)
