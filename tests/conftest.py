import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real, public files, which their terms keep out of the repository."""
    folder = os.environ.get("FACEBENCH_TEST_DATA")
    if not folder:
        pytest.skip("FACEBENCH_TEST_DATA names no folder of real files")
    return Path(folder)
