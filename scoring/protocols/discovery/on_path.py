"""The package whose modules are the files in MASKBOARD_PROTOCOL_PATH.

A child process imports them by the same names, so their classes can be pickled. A file called json.py
hides nothing.
"""

import os
import sys
from pathlib import Path

PATH = Path(os.environ.get("MASKBOARD_PROTOCOL_PATH", "")).expanduser().absolute()
__path__: list[str] = []

if os.environ.get("MASKBOARD_PROTOCOL_PATH"):
    os.environ["MASKBOARD_PROTOCOL_PATH"] = str(PATH)  # A child may start in another folder.
    __path__.append(str(PATH if PATH.is_dir() else PATH.parent))
    sys.path.extend(__path__)  # The files may import each other, as scripts do.
