"""The networks on the CPU, from random weights, on synthetic images of SCUT-FBP5500's size."""

from importlib.util import find_spec

import numpy as np
import polars as pl
from PIL import Image

from tests.servers import FACEBENCH
from tests.speed.rows import alone, megabytes, unmeasured
from tests.speed.timing import process

IMAGES = 100


def rows(inputs):
    if not find_spec("torch"):
        yield unmeasured("`facebench baseline resnet18`", "needs the extra `deep`")
        return
    folder, rng = inputs.folder / "networks", np.random.default_rng(inputs.seed)
    folder.mkdir()
    names = [f"{place}.jpg" for place in range(IMAGES)]
    for name in names:
        Image.fromarray(rng.integers(0, 256, (35, 35, 3), np.uint8)).resize((350, 350)).save(folder / name)
    roles = np.where(np.arange(IMAGES) < 0.6 * IMAGES, "train", "test")
    truth, out = folder / "truth.csv", folder / "out.csv"
    pl.DataFrame({"id": names, "label": rng.uniform(1, 5, IMAGES), "role": roles}).write_csv(truth)
    source = "table", truth, "--task", "regression", "--images", folder, "--cpu", "--random-weights"
    for options in "--frozen", "--epochs 1":
        done = process(FACEBENCH, "baseline", "resnet18", *source, *options.split(), "--out", out)
        assert pl.read_csv(out)["score"].n_unique() == (roles == "test").sum()
        work = f"`facebench baseline resnet18 {options}`, {IMAGES} images"
        yield alone(work, done.seconds, f"peak {megabytes(done.megabytes)}")
