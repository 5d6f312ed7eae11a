"""Synthetic embeddings of two equal methods. True values come from far more subjects than a run has."""

from functools import cache

import numpy as np
import polars as pl

from facebench.datasets.truth import Brief, Truth
from facebench.embeddings.answers import answers_of
from facebench.embeddings.vectors import Vectors
from facebench.predictions.names import Names
from tests.simulation.settings import Run

WIDTH = 16


def faces(rng, subject, methods=1):
    """Unit vectors. Some subjects look like many others, and some vary more between their images."""
    count = subject.max() + 1
    centres = rng.standard_normal((count, WIDTH), np.float32)
    centres[:, 0] = rng.exponential(0.8, count)
    spread = 0.55 * np.exp(0.3 * rng.standard_normal((count, 1), np.float32))[subject]
    shared, *own = rng.standard_normal((methods + 1, len(subject), WIDTH), np.float32)
    vectors = centres[subject] + spread * (shared + np.array(own)) * 0.5**0.5
    return vectors / np.linalg.norm(vectors, axis=2, keepdims=True)


def runs(rng, truth, subject, values):
    rows = np.arange(len(subject))
    names = Names(pl.Series(rows))
    while True:
        files = [answers_of(Vectors(matrix, rows, names), truth) for matrix in faces(rng, subject, 2)]
        yield Run(truth, files, lambda *_: values)


@cache
def true_tars():
    (vectors,) = faces(np.random.default_rng(1), np.arange(400_000) // 2)
    first, second = vectors[::2], vectors[1::2]
    impostor = np.concatenate(
        [(first[at : at + 100] @ second[at + 100 : at + 200].T).ravel() for at in range(0, 200_000, 200)]
    )
    genuine = (first * second).sum(axis=1)
    return {f"tar_at_far_1e-{n}": (genuine > np.quantile(impostor, 1 - 10.0**-n)).mean() for n in (3, 4)}


def every_pair(rng, sizes):
    subject = np.repeat(np.arange(len(sizes)), sizes)
    table = pl.DataFrame({"id": range(len(subject)), "label": subject.astype(str)})
    return runs(rng, Truth(Brief("all-pairs"), table), subject, true_tars())


def all_pairs(rng):
    """All pairs of 200 subjects with 2 to 6 images each."""
    return every_pair(rng, 2 + np.arange(200) % 5)


def uneven(rng):
    """All pairs of 500 subjects. As in LFW, most have one image and a few have many."""
    return every_pair(rng, 1 + (40 / np.arange(3, 503) ** 0.7).astype(int))


def forty(rng):
    """All pairs of 40 subjects with 10 images each, as in ORL."""
    return every_pair(rng, np.full(40, 10))


def searched(enrolled, strangers, each):
    """The subjects of a gallery of one image each, and then of the probes."""
    return np.concatenate([np.arange(enrolled), np.arange(enrolled + strangers).repeat(each)])


@cache
def true_tpirs(enrolled):
    rng, hits, tops = np.random.default_rng(1), [], []
    for _ in range(600):
        (vectors,) = faces(rng, searched(enrolled, enrolled, 1))
        mated, strangers = np.split(vectors[enrolled:] @ vectors[:enrolled].T, 2)
        hits.append(np.where(mated.argmax(axis=1) == np.arange(enrolled), mated.diagonal(), -np.inf))
        tops.append(strangers.max(axis=1))
    tpirs = {f"tpir_at_fpir_1e-{n}": (hits > np.quantile(tops, 1 - 10.0**-n)).mean() for n in (1, 2)}
    return {"rank_1": np.isfinite(hits).mean()} | tpirs


def search(rng, galleries, strangers, each):
    enrolled = sum(galleries)
    subject = searched(enrolled, strangers, each)
    classes = tuple(map(str, range(enrolled)))
    brief = Brief(
        "identification",
        classes=classes,
        gallery=tuple(zip(classes, classes, strict=True)),
        galleries=galleries,
    )
    table = pl.DataFrame({"id": range(enrolled, len(subject)), "label": subject[enrolled:].astype(str)})
    return runs(rng, Truth(brief, table), subject, true_tpirs(galleries[0]))


def open_set(rng):
    """A gallery of 300 subjects, with three probes of each and of 1,000 strangers."""
    return search(rng, (300,), 1000, 3)


def two_galleries(rng):
    """As in IJB: two galleries of 300 subjects with four probes each, who are strangers to the other."""
    return search(rng, (300, 300), 0, 4)


VECTOR_SETTINGS = {each.__name__: each for each in (all_pairs, uneven, forty, open_set, two_galleries)}
