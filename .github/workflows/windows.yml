name: Windows

on: [push, pull_request]

permissions:
  contents: read

jobs:
  build-and-test:
    runs-on: windows-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install ".[dev,package]"
      - run: python -m pytest
      - run: python -m PyInstaller --noconfirm build.spec
      - run: python bundle/try_installed.py dist/inspector/inspector.exe
      - uses: actions/upload-artifact@v4
        with:
          name: inspector-windows
          path: dist/inspector
