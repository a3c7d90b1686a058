"""The public data sets, which are not part of the project."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("WORKFLOWBENCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
MISSING = "the public data sets are missing; set WORKFLOWBENCH_DATA to their folder"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=MISSING)
