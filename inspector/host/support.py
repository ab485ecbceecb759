"""Writes what is needed to look into a fault as one file, with no passwords, keys or images."""

import json
import platform
import shutil
import sys
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import psutil

from inspector import __version__
from inspector.config.station import Station
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.host.logs import log_folder
from inspector.host.notices import packages
from inspector.sessions.history import latest_log
from inspector.sessions.session import Sessions


def write_support_bundle(station_file: Path | None, out: Path) -> list[str]:
    """Writes the zip file, and returns the names of the files in it."""
    about = {
        "version": __version__,
        "packaged": getattr(sys, "frozen", False),
        "python": platform.python_version(),
        "system": platform.platform(),
        "cores": psutil.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9, 1),
        "packages": {package.name: package.version for package in packages()},
    }
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle:
        bundle.writestr("about.json", json.dumps(about, indent=1))
        for log in sorted(log_folder().glob("*.log*")):
            bundle.write(log, f"logs/{log.name}")
        if station_file:
            try:
                _add_station(bundle, load_station(station_file))
            except InspectorError as error:
                bundle.writestr("fault.txt", str(error))
        return bundle.namelist()


def _add_station(bundle: zipfile.ZipFile, station: Station) -> None:
    bundle.writestr("settings.json", station.model_dump_json(indent=1))
    if not station.data_dir.is_dir():
        return
    with closing(Sessions(station.data_dir)) as sessions:
        lines = [f"Free: {shutil.disk_usage(station.data_dir).free / 1e9:.1f} GB", *sessions.faults]
        lines += [f"{s.name}: {s.ended or 'open'}, {s.size_bytes / 1e6:.0f} MB" for s in sessions]
        bundle.writestr("sessions.txt", "\n".join(lines))
        history = (
            "\t".join([datetime.fromtimestamp(line.time).astimezone().isoformat(), *line[1:5]])
            for line in latest_log(sessions, 2000)
        )
        bundle.writestr("history.txt", "\n".join(history))
