"""Checkable claims about benchmark contamination.

The names below are the public API (docs/reference.md). Every module of the package is private.
"""

from contam_manifest.api import build, keygen, load, pin, run, schema, verify
from contam_manifest.errors import ContamError, InputError, MismatchError, RunError, UnsupportedError
from contam_manifest.version import VERSION

__version__ = VERSION

__all__ = [
    "ContamError",
    "InputError",
    "MismatchError",
    "RunError",
    "UnsupportedError",
    "build",
    "keygen",
    "load",
    "pin",
    "run",
    "schema",
    "verify",
]
