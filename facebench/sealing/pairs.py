"""Pair lists whose graph tells nothing: separate four-cycles of two genuine and two impostor pairs."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

import polars as pl

from facebench.datasets.columns import pair_truth
from facebench.sealing.balance import PUBLIC_SHARE
from facebench.tables.problems import Problem, Rejected

USUAL_PAIRS = 6000
USUAL_FOLDS = 10
# Two images of one subject, each as (subject, image).
Genuine = tuple[tuple[str, str], tuple[str, str]]
Cycle = tuple[Genuine, Genuine]


def draw_pairs(
    images: Mapping[str, Sequence[str]], *, pairs: int | None, folds: int | None, seed: int
) -> pl.DataFrame:
    """A verification truth from each subject's images. No subject is in two folds or on both sides."""
    random = Random(seed)
    people = [
        _genuine(subject, images[subject], random) for subject in sorted(images) if len(images[subject]) > 1
    ]
    folds = folds or min(max(round(PUBLIC_SHARE * len(people)) // 2, 2), USUAL_FOLDS)
    if len(people) < 4 * folds:
        raise Rejected(
            Problem(
                f"{len(people):,} subjects have two or more images, and {folds} folds need {4 * folds}: "
                "two in each fold of each split. Add subjects, or lower --folds."
            )
        )
    # Each cycle's turn makes the folds grow evenly and the two splits in proportion.
    turns = [
        ((place + 0.5) / share, split, fold, cycle)
        for split, share, side in _sides(people, folds, random)
        for fold in range(folds)
        for place, cycle in enumerate(_cycles(side[fold::folds], random))
    ]
    turns.sort(key=lambda turn: turn[:3])
    wanted = pairs or min(max(USUAL_PAIRS, 8 * folds), 4 * len(turns))
    if wanted % 4 or not 8 * folds <= wanted <= 4 * len(turns):
        raise Rejected(
            Problem(
                f"These images give from {8 * folds:,} to {4 * len(turns):,} pairs in {folds} folds, "
                f"in steps of 4, so not {wanted:,}. Change --pairs."
            )
        )
    rows = []
    for _, split, fold, ((a1, a2), (b1, b2)) in turns[: wanted // 4]:
        for pair in ((a1, a2), (b1, b2), (a1, b1), (a2, b2)):
            (subject_a, image_a), (subject_b, image_b) = random.sample(pair, 2)
            rows.append(
                (int(subject_a == subject_b), image_a, image_b, subject_a, subject_b, fold + 1, split)
            )
    random.shuffle(rows)
    columns = ["label", "image_a", "image_b", "subject_a", "subject_b", "fold", "split"]
    return pair_truth(pl.DataFrame(rows, schema=columns, orient="row")).table


def _genuine(subject: str, images: Sequence[str], random: Random) -> list[Genuine]:
    order = [(subject, image) for image in random.sample(sorted(images), len(images))]
    return list(zip(order[::2], order[1::2], strict=False))


def _sides(
    people: list[list[Genuine]], folds: int, random: Random
) -> list[tuple[str, float, list[list[Genuine]]]]:
    """People are dealt out by their number of images, so that each side and fold gets its share of both."""
    ranked = sorted(random.sample(people, len(people)), key=len, reverse=True)
    size = max(round(PUBLIC_SHARE * len(people)), 2 * folds)
    start = random.random()
    public = {int((place + start) * len(people) / size) for place in range(size)}
    return [
        ("public", PUBLIC_SHARE, [person for at, person in enumerate(ranked) if at in public]),
        ("private", 1 - PUBLIC_SHARE, [person for at, person in enumerate(ranked) if at not in public]),
    ]


def _cycles(people: list[list[Genuine]], random: Random) -> Iterator[Cycle]:
    """In rounds that take one genuine pair of each subject, so that a short list has the most subjects."""
    while len(people := [person for person in people if person]) > 1:
        random.shuffle(people)
        for one, other in zip(people[::2], people[1::2], strict=False):
            yield one.pop(), other.pop()
