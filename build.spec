# Builds the one-folder app:  pyinstaller build.spec -- [--cuda] [--pylon] [--genicam]
# Each option needs its extra installed; --cuda needs the gpu one.
import argparse
import os
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from PyInstaller.utils.hooks import collect_all, collect_submodules

os.environ["QT_QPA_PLATFORM"] = "offscreen"
from PySide6.QtGui import QImage

from inspector import __version__
from inspector.host.notices import BUNDLED, notices
from inspector.resources import RESOURCES

parser = argparse.ArgumentParser()
for flag in ("--cuda", "--pylon", "--genicam"):
    parser.add_argument(flag, action="store_true")
options = parser.parse_args()

cameras = ["pypylon"] * options.pylon + ["harvesters", "genicam"] * options.genicam
nvidia = [d for d in metadata.distributions() if options.cuda and d.name.lower().startswith("nvidia")]
if options.cuda and not nvidia:
    sys.exit("--cuda needs the gpu extra")

work = Path(workpath)
(work / BUNDLED.name).write_text(notices([*cameras, *(d.name for d in nvidia), "pyinstaller"]), "utf-8")
QImage(str(RESOURCES / "icon.svg")).scaled(256, 256).save(str(work / "icon.ico"))

datas = [(RESOURCES, "inspector/resources"), (work / BUNDLED.name, "inspector/resources")]
binaries = []
hidden = collect_submodules("serial.urlhandler")  # pyserial finds these by name.
for package in cameras:
    more = collect_all(package)
    datas, binaries, hidden = datas + more[0], binaries + more[1], hidden + more[2]
# ONNX Runtime looks for the CUDA libraries where their wheels put them. PyInstaller has no hook for these.
for file in (file for package in nvidia for file in package.files):
    if re.search(r"\.(dll|so[.\d]*)$", file.name):
        datas.append((file.locate(), str(file.parent)))

analysis = Analysis(
    ["bundle/entry.py"],
    pathex=[RESOURCES.parents[1]],
    datas=datas,
    binaries=binaries,
    hiddenimports=hidden,
    excludes=[
        *{"pypylon", "harvesters", "genicam"}.difference(cameras),
        *"training torch onnx scipy matplotlib PIL sympy mypy tkinter pytest IPython setuptools".split(),
        *(f"PySide6.Qt{name}" for name in "Qml Quick Pdf Test UiTools DBus".split()),
    ],
)
unused = [
    r"Qt6(Qml|Quick|Pdf|VirtualKeyboard|Egl)",
    r"PySide6.*(libav|libsw|FFmpeg|ffmpeg|[\\/]av\w+-\d+\.dll|opengl32sw|translations)",
    r"plugins[\\/](egl|generic|tls|networkinformation|platformthemes|platforminputcontexts[\\/].*keyboard)",
    r"imageformats[\\/](?!.*q(svg|jpeg|ico)\.)",
    r"platforms[\\/].*(eglfs|linuxfb|vnc|vkkhr|minimal)",
    r"^lib(gtk|gdk|cairo|pango|atk|atspi|epoxy|pixman|harfbuzz|thai|datrie|graphite|fribidi)",
    r"cv2[\\/]data|asyncua.*\.pickle|providers_tensorrt",
    *["providers_cuda"] * (not options.cuda),
]
for files in (analysis.binaries, analysis.datas):
    files[:] = [entry for entry in files if not re.search("|".join(unused), entry[0])]

# Python's own libraries may carry debugging symbols. Those from wheels break if they are stripped.
for place, (name, source, kind) in enumerate(analysis.binaries):
    if sys.platform == "linux" and kind != "SYMLINK" and re.search(r"libpython|lib-dynload", name):
        subprocess.run(["strip", "-o", work / Path(name).name, source], check=True)
        analysis.binaries[place] = (name, str(work / Path(name).name), kind)

version = None
if sys.platform == "win32":
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, __version__.split(".")), 0)
    texts = {"ProductName": "Inspector", "FileDescription": "Inspector", "ProductVersion": __version__}
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    version = info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table])])

archive = PYZ(analysis.pure)
# Windows needs two programs: one for the command line, and one that opens no console.
programs = [
    EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=name == "inspector",
        icon=str(work / "icon.ico") if sys.platform == "win32" else None,
        version=version,
    )
    for name in ["inspector", *["inspector-window"] * (sys.platform == "win32")]
]
COLLECT(*programs, analysis.binaries, analysis.datas, name="inspector-cuda" if options.cuda else "inspector")
