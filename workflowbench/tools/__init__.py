"""Tools, catalogs and retrieval."""

from pathlib import Path

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
