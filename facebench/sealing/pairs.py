"""Pair lists whose shape tells nothing: each image is in one pair only."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

import polars as pl

from facebench.datasets.columns import pair_truth
from facebench.sealing.balance import PUBLIC_SHARE
from facebench.tables.problems import Problem, Rejected

USUAL_PAIRS = 6000
USUAL_FOLDS = 10
# Two images, each as (subject, image).
Pair = tuple[tuple[str, str], tuple[str, str]]
# A subject's images, two by two.
Person = list[Pair]
# Two genuine and two impostor pairs.
Block = list[Pair]


def draw_pairs(
    images: Mapping[str, Sequence[str]], *, pairs: int | None, folds: int | None, seed: int
) -> pl.DataFrame:
    """A verification truth from each subject's images. No subject is in two folds or on both sides."""
    random = Random(seed)
    # The image of a subject who has no other could only be an impostor, and so is left out.
    people = [
        _person(subject, images[subject], random) for subject in sorted(images) if len(images[subject]) > 1
    ]
    parts = _parts(people, folds, pairs, random)
    folds = len(parts) // 2
    # Taking blocks in this order makes the folds grow evenly and the two splits in proportion.
    turns = sorted(
        (
            place and (place + 0.5) / (PUBLIC_SHARE if split == "public" else 1 - PUBLIC_SHARE),
            split,
            fold,
            block,
        )
        for (split, fold), blocks in parts.items()
        for place, block in enumerate(blocks)
    )
    wanted = pairs or min(max(USUAL_PAIRS, 8 * folds), 4 * len(turns))
    if wanted % 4 or not 8 * folds <= wanted <= 4 * len(turns):
        raise Rejected(
            Problem(
                f"These images give from {8 * folds:,} to {4 * len(turns):,} pairs in {folds} folds, "
                f"in steps of 4, so not {wanted:,}. Change --pairs."
            )
        )
    taken: dict[tuple[str, int], list[Pair]] = {part: [] for part in parts}
    for _, split, fold, block in turns[: wanted // 4]:
        taken[split, fold] += block
    rows = []
    for (split, fold), part in taken.items():
        for pair in _with_impostors_mixed(part, random):
            (subject_a, image_a), (subject_b, image_b) = random.sample(pair, 2)
            rows.append((int(subject_a == subject_b), image_a, image_b, subject_a, subject_b, fold, split))
    random.shuffle(rows)
    columns = ["label", "image_a", "image_b", "subject_a", "subject_b", "fold", "split"]
    return pair_truth(pl.DataFrame(rows, schema=columns, orient="row")).table


def _person(subject: str, images: Sequence[str], random: Random) -> Person:
    order = [(subject, image) for image in random.sample(sorted(images), len(images))]
    return list(zip(order[::2], order[1::2], strict=False))


def _parts(
    people: list[Person], folds: int | None, pairs: int | None, random: Random
) -> dict[tuple[str, int], list[Block]]:
    """The blocks of each split and fold, of which none is empty."""
    public = round(PUBLIC_SHARE * len(people))
    most = max(min(public // 2, (pairs or USUAL_PAIRS) // 8, USUAL_FOLDS), 2)
    fewest = folds or 2
    # Fewer folds come before a larger public share. Two subjects may fill a block, and four always do.
    tries = [(count, 2) for count in range(folds or most, fewest - 1, -1)] + [(fewest, 4)]
    for count, each in tries:
        if len(people) >= 2 * count * each:
            parts = {
                (split, fold + 1): list(_blocks(side[fold::count], random))
                for split, side in _sides(people, max(public, count * each), random).items()
                for fold in range(count)
            }
            if all(parts.values()):
                return parts
    raise Rejected(
        Problem(
            f"{len(people):,} subjects have two or more images. {fewest} folds need {8 * fewest}, or "
            f"{4 * fewest} with four or more, since an image is in one pair only. Add subjects"
            + (", or lower --folds." if fewest > 2 else ".")
        )
    )


def _sides(people: list[Person], size: int, random: Random) -> dict[str, list[Person]]:
    """People are dealt out by their number of images, so that each side and fold gets its share of both."""
    ranked = sorted(random.sample(people, len(people)), key=len, reverse=True)
    start = random.random()
    public = {int((place + start) * len(people) / size) for place in range(size)}
    return {
        "public": [person for at, person in enumerate(ranked) if at in public],
        "private": [person for at, person in enumerate(ranked) if at not in public],
    }


def _blocks(people: list[Person], random: Random) -> Iterator[Block]:
    """Chance decides which half of a block stays genuine, so no subject's images lean to one label."""
    halves = _in_rounds([list(person) for person in people], random)
    for both in zip(halves, halves, strict=False):
        genuine, ((a1, a2), (b1, b2)) = random.sample(both, 2)
        yield [*genuine, (a1, b1), (a2, b2)]


def _in_rounds(people: list[Person], random: Random) -> Iterator[tuple[Pair, Pair]]:
    """Two subjects at a time, each once in a round, so that a short list has the most subjects."""
    while len(people := [person for person in people if person]) > 1:
        random.shuffle(people)
        for one, other in zip(people[::2], people[1::2], strict=False):
            yield one.pop(), other.pop()


def _with_impostors_mixed(pairs: list[Pair], random: Random) -> list[Pair]:
    """A block's two impostor pairs show the same two subjects. Swapping partners parts them."""
    genuine = [(a, b) for a, b in pairs if a[0] == b[0]]
    impostors = [(a, b) for a, b in pairs if a[0] != b[0]]
    for one in range(len(impostors)):
        other = random.randrange(len(impostors))
        (a, b), (c, d) = impostors[one], impostors[other]
        if a[0] != d[0] and c[0] != b[0]:
            impostors[one], impostors[other] = (a, d), (c, b)
    return genuine + impostors
