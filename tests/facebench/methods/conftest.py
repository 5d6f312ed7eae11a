import zipfile

import numpy as np
import pytest
from click.testing import CliRunner
from joblib import parallel_config
from PIL import Image
from scipy.ndimage import gaussian_filter
from threadpoolctl import threadpool_limits

from facebench.cli.main import main


@pytest.fixture(autouse=True)
def one_core():
    """Work this small takes less time than starting processes or threads for it."""
    with parallel_config("sequential"), threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def run():
    """Gives what the command printed, and checks how it ended."""

    def command(*arguments, status=0):
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    return command


@pytest.fixture(scope="session")
def pattern():
    """A synthetic stand-in for a face: smooth blobs, the same for the same seed, mostly within 1 of 0."""

    def values(*seed, size=(48, 48)):
        blobs = gaussian_filter(np.random.default_rng(seed).normal(size=size), 2, axes=(0, 1))
        return blobs / blobs.std() / 3

    return values


@pytest.fixture(scope="session")
def save():
    def image(path, values, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray((128 + 100 * values).clip(0, 255).astype(np.uint8)).save(path, **options)
        return path

    return image


@pytest.fixture(scope="session")
def orl(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("orl")
    zipfile.ZipFile(data / "orl/orl_faces.zip").extractall(folder)
    return folder / "orl_faces"
