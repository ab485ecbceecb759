"""Starts the packaged app."""

import multiprocessing
import sys

from inspector.cli import main

multiprocessing.freeze_support()
sys.exit(main())
