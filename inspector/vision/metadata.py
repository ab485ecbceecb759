"""Gives a model file another card, without the ONNX library, which a station does not have."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from inspector.files import replace_file
from inspector.vision.card import METADATA_KEY, ModelCard

# These are field numbers in onnx.proto.
_METADATA_PROPS = 14
_KEY = 1
_VALUE = 2
# These are protobuf's wire types. The last two have a fixed size.
_VARINT = 0
_WITH_LENGTH = 2
_FIXED_BYTES = {1: 8, 5: 4}


class _Field(NamedTuple):
    number: int
    content: bytes
    encoded: bytes  # This is the whole field, with its number and length.


def save_with_card(source: Path, card: ModelCard, out: Path) -> None:
    """Saves a copy of a model with `card` in place of its own. Any weights are copied beside it."""
    kept = [field.encoded for field in _fields(source.read_bytes()) if not _is_card(field)]
    key = _encode_field(_KEY, METADATA_KEY.encode())
    value = _encode_field(_VALUE, card.model_dump_json().encode())
    out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out, b"".join([*kept, _encode_field(_METADATA_PROPS, key + value)]))
    weights = source.with_suffix(".safetensors")
    if weights.is_file() and not source.samefile(out):
        shutil.copyfile(weights, out.with_suffix(".safetensors"))


def _is_card(field: _Field) -> bool:
    if field.number != _METADATA_PROPS:
        return False
    keys = [part.content for part in _fields(field.content) if part.number == _KEY]
    return METADATA_KEY.encode() in keys


def _fields(message: bytes) -> Iterator[_Field]:
    """Yields the fields of a valid protobuf message, without looking inside them."""
    start = 0
    while start < len(message):
        tag, content_start = _read_varint(message, start)
        number, wire_type = divmod(tag, 8)
        if wire_type == _VARINT:
            _, end = _read_varint(message, content_start)
        elif wire_type == _WITH_LENGTH:
            length, content_start = _read_varint(message, content_start)
            end = content_start + length
        else:
            end = content_start + _FIXED_BYTES[wire_type]
        yield _Field(number, content=message[content_start:end], encoded=message[start:end])
        start = end


def _read_varint(data: bytes, position: int) -> tuple[int, int]:
    """Returns the number at this position, and the position after it.

    Each byte holds seven bits, the lowest first. Its top bit says that another byte follows.
    """
    value = 0
    shift = 0
    while True:
        byte = data[position]
        position += 1
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value, position


def _encode_varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append((value & 0x7F) | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def _encode_field(number: int, content: bytes) -> bytes:
    return _encode_varint(8 * number + _WITH_LENGTH) + _encode_varint(len(content)) + content
