"""Writes the example challenge with synthetic lists: `python -m facebench.synthetic.challenge FOLDER`."""

import sys
import tomllib
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from facebench.datasets.truth import Truth

FOLDS = 5


def example_text(final_opens: datetime, final_closes: datetime) -> str:
    text = files(__package__).joinpath("challenge.toml").read_text(encoding="utf-8")
    for written, time in ("2027-04-01T00:00:00Z", final_opens), ("2027-04-08T00:00:00Z", final_closes):
        text = text.replace(written, time.isoformat())
    return text


def write_challenge(folder: Path, *, days: int = 14, pairs: int = 400) -> Path:
    """Gives the challenge file, whose final phase opens in so many days. Each image is in one pair only."""
    opens = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=days)
    text = example_text(opens, opens + timedelta(weeks=1))
    folder.mkdir(parents=True, exist_ok=True)
    number = np.arange(pairs)
    for slug, protocol in tomllib.loads(text)["protocols"].items():
        table = {f"image_{side}": [f"{slug}_{each:04d}{side}.jpg" for each in number] for side in "ab"}
        rows = pl.DataFrame({**table, "label": number % 2, "fold": number // 2 % FOLDS + 1})
        rows.write_csv(folder / protocol["path"])
    (folder / "challenge.toml").write_text(text, encoding="utf-8")
    return folder / "challenge.toml"


def pair_embeddings(truth: Truth, *, skill: float, seed: int, width: int = 16) -> pl.DataFrame:
    """A vector for each image of such a list. A genuine pair's two lie the closer, the higher the skill."""
    random, table = np.random.default_rng(seed), truth.table
    first, other = random.normal(size=(2, table.height, width))
    second = other + (0.2 + skill) * table["label"].to_numpy()[:, None] * first
    columns = [f"embedding_{number}" for number in range(width)]
    vectors = pl.DataFrame(np.vstack([first, second]).round(4), columns, orient="row")
    return vectors.insert_column(0, pl.concat([table["image_a"], table["image_b"]]).alias("image"))


if __name__ == "__main__":
    print(write_challenge(Path(sys.argv[1] if sys.argv[1:] else "challenge")))
