"""What the process that tests fork their servers from imports, so that no fork has to."""

import gc

import maskboard.cli.server
import maskboard.serving
import maskboard.worker.main  # noqa: F401

gc.freeze()  # Otherwise each fork's collector would touch, and so copy, all of this.
