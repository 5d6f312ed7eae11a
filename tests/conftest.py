import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real, public files, which their terms keep out of the repository."""
    folder = os.environ.get("FACEBENCH_TEST_DATA")
    if not folder:
        pytest.skip("FACEBENCH_TEST_DATA names no folder of real files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it a test is skipped, or under CI fails."""
    # Debian keeps PostgreSQL's server programs off the path.
    path = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])

    def find(name):
        found = shutil.which(name, path=path)
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return find
