"""Gives a model file another card, without the ONNX library, which a station does not have."""

import shutil
from pathlib import Path

from inspector.files import replace_file
from inspector.vision.card import METADATA_KEY, ModelCard

_METADATA_PROPS, _KEY, _VALUE = 14, 1, 2  # Field numbers in onnx.proto.


def save_with_card(source: Path, card: ModelCard, out: Path) -> None:
    """Protobuf merges what is appended, and ONNX Runtime takes a key's last entry."""
    entry = _field(_KEY, METADATA_KEY.encode()) + _field(_VALUE, card.model_dump_json().encode())
    out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out, source.read_bytes() + _field(_METADATA_PROPS, entry))
    if (weights := source.with_suffix(".safetensors")).is_file() and not source.samefile(out):
        shutil.copyfile(weights, out.with_suffix(".safetensors"))


def _field(number: int, data: bytes) -> bytes:
    length, head = len(data), bytearray([number << 3 | 2])
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + data
