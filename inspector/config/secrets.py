"""Settings that are hidden whenever they are written out, unless `REVEAL` is the context."""

import hashlib
import hmac
import os
import re
from typing import Annotated

from pydantic import Field, PlainSerializer, SerializationInfo

REVEAL = {"reveal": True}
_HIDDEN = "***"


def without_secrets(url: str) -> str:
    """Cameras take passwords before the host, and some in the path or the query."""
    return re.sub(r"(//[^/?]*[/?]).+", rf"\1{_HIDDEN}", re.sub(r"//.*@", f"//{_HIDDEN}@", url))


def _hidden(text: str, info: SerializationInfo) -> str:
    return text if info.context == REVEAL else _HIDDEN


def _hidden_url(url: str, info: SerializationInfo) -> str:
    return url if info.context == REVEAL else without_secrets(url)


Secret = Annotated[str, PlainSerializer(_hidden)]
SecretUrl = Annotated[str, PlainSerializer(_hidden_url)]
PinHash = Annotated[Secret, Field(pattern=r"^[0-9a-f]{16}:[0-9a-f]{64}$")]


def hash_pin(pin: str, salt: str | None = None) -> str:
    salt = salt or os.urandom(8).hex()
    return f"{salt}:{hashlib.pbkdf2_hmac('sha256', pin.encode(), salt.encode(), 100_000).hex()}"


def pin_opens(pin: str, hashed: str | None) -> bool:
    return hashed is None or hmac.compare_digest(hash_pin(pin, hashed.split(":")[0]), hashed)
