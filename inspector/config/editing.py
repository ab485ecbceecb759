"""Changes a camera's keys in a station file, and leaves the rest of the text as it was."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inspector.config.loading import check_settings
from inspector.config.station import Station
from inspector.config.yaml_edits import rewrite_yaml
from inspector.config.yaml_text import parse_yaml
from inspector.domain.errors import InspectorError
from inspector.files import replace_file


def save_camera_keys(path: Path, camera_name: str, keys: Mapping[str, Any]) -> Station:
    """Writes these keys of one camera, and returns the new settings.

    A mapping, such as `mm_per_px`, keeps the inner keys that are not given. The file stays as it
    is if the new settings would be refused.
    """
    try:
        text = path.read_bytes().decode()
        values = parse_yaml(text)
    except OSError as error:
        raise InspectorError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise InspectorError(f"{path}: cannot be read as text; save it as UTF-8") from None
    except InspectorError as error:
        raise InspectorError(f"{path}: {error}") from None
    names = [camera.name for camera in check_settings(values, Station, path).cameras]
    if camera_name not in names:
        raise InspectorError(f"{path}: it no longer has a camera named '{camera_name}'")
    cameras = list(values["cameras"])
    index = names.index(camera_name)
    cameras[index] = _merged(cameras[index], keys)
    wanted = values | {"cameras": cameras}
    station = check_settings(wanted, Station, path)
    if not os.access(path, os.W_OK):  # Replacing the file would get round its protection.
        raise InspectorError(f"{path}: it is read-only")
    try:
        replace_file(path.resolve(), rewrite_yaml(text, wanted).encode())
    except OSError as error:
        raise InspectorError(f"{path}: {error.strerror}") from error
    except InspectorError as error:
        raise InspectorError(f"{path}: {error}") from None
    return station


def _merged(given: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a copy with the new keys. An alias may share `given` with another camera."""
    merged = dict(given)
    for key, value in keys.items():
        is_mapping = isinstance(value, Mapping)
        merged[key] = _merged(given.get(key) or {}, value) if is_mapping else value
    return merged
