"""From a file of embeddings to a protocol's answers, in three steps.

    embeddings = read_embeddings(path, name=..., limits=limits_for(images))    once for a file
    vectors = check_embeddings(embeddings, truth.trials(sealed=...))           sees no label
    answers = answers_of(vectors, truth)                                       or truth.side("public")

The answers are an array that `np.save` can store, and that the truth's task assesses and compares.
`all_pairs.AllPairs` splits the third step of a task that `pairs_all_rows` among workers.
"""

from weakref import WeakKeyDictionary, ref

import numpy as np
import polars as pl

from facebench.datasets.truth import Truth
from facebench.embeddings import conventions
from facebench.embeddings.all_pairs import AllPairs
from facebench.embeddings.items import Items, members_of
from facebench.embeddings.pairs import pair_scores
from facebench.embeddings.search import search
from facebench.embeddings.space import Progress, Space, silently
from facebench.embeddings.vectors import Vectors
from facebench.metrics.estimate import Ints
from facebench.predictions.format import Answers
from facebench.predictions.names import Names
from facebench.scoring.registry import task_of
from facebench.scoring.searches import galleries, mates_of, subject_places

# A training loop scores one list again and again.
_sides: WeakKeyDictionary[Names, tuple[ref[Truth], list[Ints]]] = WeakKeyDictionary()


def answers_of(vectors: Vectors, truth: Truth, *, progress: Progress = silently) -> Answers:
    if vectors.images is None:
        space = Space(vectors.matrix, vectors.rows, vectors.metric)
        return space.scores(*np.arange(len(space)).reshape(-1, 2).T)
    if task_of(truth.brief).pairs_all_rows:
        return AllPairs(vectors, truth).answers(progress)
    items = Items.of(vectors, truth)
    return _pairs(items, truth) if task_of(truth.brief).matches_pairs else _searches(items, truth, progress)


def _pairs(items: Items, truth: Truth) -> Answers:
    known, sides = _sides.get(items.names, (None, []))
    if known is None or known() is not truth:
        sides = [items.find(truth.table[name]) for name in ("image_a", "image_b")]
        _sides[items.names] = ref(truth), sides
    return pair_scores(items.space, *sides, unit=items.are_templates)


def _searches(items: Items, truth: Truth, progress: Progress) -> Answers:
    gallery, probes, parts = truth.brief.gallery, items.of_rows(truth), galleries(truth.brief)
    entries = items.find(pl.Series([image for image, _ in gallery]))
    owners = subject_places(pl.Series([subject for _, subject in gallery]), truth.brief)
    searches = []
    for number, (part, mates) in enumerate(zip(parts, mates_of(truth), strict=True)):

        def share(done: int, steps: int, before: int = number) -> None:
            progress(before * steps + done, len(parts) * steps)

        own = (part.start <= owners) & (owners < part.stop)
        searches.append(
            search(items.space, probes, mates, entries[own], owners[own] - part.start, progress=share)
        )
    return np.stack(searches, axis=1)


def notes_of(vectors: Vectors, truth: Truth) -> tuple[str, ...]:
    """What was ignored in the file, and how its vectors were scored."""
    notes = (*vectors.notes, conventions.scoring(vectors.metric, vectors.matrix.shape[1]))
    members = members_of(truth)
    return notes if members is None else (*notes, conventions.pooling(members.columns))
