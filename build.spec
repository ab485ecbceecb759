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
is_windows = sys.platform == "win32"

camera_packages = []
if options.pylon:
    camera_packages += ["pypylon"]
if options.genicam:
    camera_packages += ["harvesters", "genicam"]

nvidia_wheels = []
if options.cuda:
    nvidia_wheels = [
        wheel for wheel in metadata.distributions() if wheel.name.lower().startswith("nvidia")
    ]
    if not nvidia_wheels:
        sys.exit("--cuda needs the gpu extra")

work = Path(workpath)  # PyInstaller defines this name, and Analysis, PYZ, EXE and COLLECT.
extra_packages = [*camera_packages, *(wheel.name for wheel in nvidia_wheels), "pyinstaller"]
(work / BUNDLED.name).write_text(notices(extra_packages), "utf-8")
QImage(str(RESOURCES / "icon.svg")).scaled(256, 256).save(str(work / "icon.ico"))

datas = [(RESOURCES, "inspector/resources"), (work / BUNDLED.name, "inspector/resources")]
binaries = []
hidden_imports = collect_submodules("serial.urlhandler")  # pyserial finds these by name.
for package in camera_packages:
    package_datas, package_binaries, package_imports = collect_all(package)
    datas += package_datas
    binaries += package_binaries
    hidden_imports += package_imports
# ONNX Runtime looks for the CUDA libraries where their wheels put them. PyInstaller has no hook
# that copies them there.
for wheel in nvidia_wheels:
    for file in wheel.files:
        if re.search(r"\.(dll|so[.\d]*)$", file.name):
            datas.append((file.locate(), str(file.parent)))

analysis = Analysis(
    ["bundle/entry.py"],
    pathex=[RESOURCES.parents[1]],
    datas=datas,
    binaries=binaries,
    hiddenimports=hidden_imports,
    excludes=[
        *{"pypylon", "harvesters", "genicam"}.difference(camera_packages),
        *"training torch onnx scipy matplotlib PIL sympy mypy tkinter pytest IPython setuptools".split(),
        *(f"PySide6.Qt{name}" for name in "Qml Quick Pdf Test UiTools DBus".split()),
    ],
)

# The app never loads the files that match these patterns.
unused = [
    r"Qt6(Qml|Quick|Pdf|VirtualKeyboard|Egl)",
    r"PySide6.*(libav|libsw|FFmpeg|ffmpeg|[\\/]av\w+-\d+\.dll|opengl32sw|translations)",
    r"plugins[\\/](egl|generic|tls|networkinformation|platformthemes|platforminputcontexts[\\/].*keyboard)",
    r"imageformats[\\/](?!.*q(svg|jpeg|ico)\.)",
    r"platforms[\\/].*(eglfs|linuxfb|vnc|vkkhr|minimal)",
    r"^lib(gtk|gdk|cairo|pango|atk|atspi|epoxy|pixman|harfbuzz|thai|datrie|graphite|fribidi)",
    r"cv2[\\/]data|asyncua.*\.pickle|providers_tensorrt",
]
if not options.cuda:
    unused.append("providers_cuda")
unused_pattern = re.compile("|".join(unused))
for files in (analysis.binaries, analysis.datas):
    files[:] = [
        (name, source, kind) for name, source, kind in files if not unused_pattern.search(name)
    ]

# Python's own libraries may carry debugging symbols. Those from wheels break if they are stripped.
for index, (name, source, kind) in enumerate(analysis.binaries):
    if sys.platform == "linux" and kind != "SYMLINK" and re.search(r"libpython|lib-dynload", name):
        stripped = work / Path(name).name
        subprocess.run(["strip", "-o", stripped, source], check=True)
        analysis.binaries[index] = (name, str(stripped), kind)

version = None
if is_windows:
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, __version__.split(".")), 0)
    texts = {"ProductName": "Inspector", "FileDescription": "Inspector", "ProductVersion": __version__}
    us_english_unicode = "040904B0"
    table = info.StringTable(us_english_unicode, [info.StringStruct(*pair) for pair in texts.items()])
    version = info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table])])

archive = PYZ(analysis.pure)
# Windows needs two programs: one for the command line, and one that opens no console.
program_names = ["inspector", "inspector-window"] if is_windows else ["inspector"]
programs = [
    EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=name == "inspector",
        icon=str(work / "icon.ico") if is_windows else None,
        version=version,
    )
    for name in program_names
]
folder_name = "inspector-cuda" if options.cuda else "inspector"
COLLECT(*programs, analysis.binaries, analysis.datas, name=folder_name)
