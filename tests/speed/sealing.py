"""A sealed import beside an open one, drawing pairs, and the losses of a quality study."""

from functools import partial
from itertools import count

import numpy as np
import polars as pl
from PIL import Image

from tests.servers import FACEBENCH, Site
from tests.speed.rows import alone, at_most
from tests.speed.timing import in_turns, process, self_timed

SUBJECTS, IMAGES_EACH, STUDIED_PAIRS = 5000, 10, 80
_numbers = count()


def rows(inputs):
    folder = inputs.folder / "sealing"
    folder.mkdir()
    site, size, random = Site(folder / "site"), 2 * inputs.trials, np.random.default_rng(inputs.seed)
    for task, table in {"regression": _ratings, "verification": _pairs}.items():
        ids = "trial-" + pl.int_range(size, eager=True).cast(pl.String)
        table(size, random).with_columns(id=ids).write_csv(path := folder / f"{task}.csv")
        run = partial(_importing, site, path, task)
        opened, sealed = in_turns(run, partial(run, "sealed"), rounds=5)
        assert opened.result == sealed.result == size
        yield at_most(f"Sealed import of {size:,} trials, {task}", sealed.seconds, "open", opened.seconds, 10)
    yield _drawing(folder)
    yield from _study(folder, random)


def _importing(site, path, task, *sealed):
    return self_timed("importing", path, task, f"dataset-{next(_numbers)}", *sealed, env=site.env)


def _ratings(size, random):
    return pl.DataFrame({"label": random.uniform(1, 5, size).round(4)})


def _pairs(size, random):
    """A tenth are genuine."""
    a, b = random.integers(SUBJECTS * IMAGES_EACH, size=(2, size))
    b = np.where(random.random(size) < 0.1, a ^ 1, b)
    return pl.DataFrame({"a": a, "b": b}).select(
        *(pl.format("{}.jpg", side).alias(f"image_{side}") for side in "ab"),
        *(pl.format("s{}", pl.col(side) // IMAGES_EACH).alias(f"subject_{side}") for side in "ab"),
        label=pl.col("a") // IMAGES_EACH == pl.col("b") // IMAGES_EACH,
    )


def _drawing(folder):
    images = np.arange(SUBJECTS * IMAGES_EACH)
    pl.DataFrame({"image": images, "subject": images // IMAGES_EACH}).write_csv(folder / "images.csv")
    drawn = process(FACEBENCH, "pairs", folder / "images.csv")
    assert len(drawn.result.splitlines()) == 6001
    return alone(f"`facebench pairs` on {len(images):,} images", drawn.seconds)


def _study(folder, random):
    for number in range(2 * STUDIED_PAIRS + 40):
        path = folder / f"photos/s{number // 4}/{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(256, size=(25, 25, 3), dtype=np.uint8)).resize((250, 250)).save(path)
    out = folder / "impaired"
    impaired = process(FACEBENCH, "impair", folder / "photos", "--pairs", STUDIED_PAIRS, "--out", out)
    images = [path.relative_to(out).as_posix() for path in out.glob("*/*.jpg")]
    yield alone(f"`facebench impair`, {STUDIED_PAIRS} pairs", impaired.seconds, f"{len(images):,} images")
    np.savez(file := folder / "vectors.npz", image=images, embedding=random.normal(size=(len(images), 128)))
    scored = process(
        FACEBENCH, "score", "qlfw", out, file, "--embeddings", "--protocol", "view2-paired", "--json"
    )
    assert sum("accuracy_loss" in part["metrics"] for part in scored.printed["slices"]) == 20
    yield alone("`facebench score` of its 20 losses", scored.seconds)
