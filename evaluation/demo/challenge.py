"""The demo's challenge: the example, with its development phase revealed and its final phase running."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path

import polars as pl
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmark.accounts.models import User
from benchmark.accounts.teams import enter
from benchmark.models import Dataset
from evaluation.challenges.applying import Options, apply
from evaluation.challenges.file import read_challenge
from evaluation.jobs.evaluate import work
from evaluation.models import Submission
from evaluation.notices.telling import announce
from evaluation.organiser.reveals import reveal
from evaluation.submissions.submitting import submit, submit_embeddings
from facebench.api.challenge import beside
from facebench.synthetic.challenge import pair_embeddings, write_challenge
from facebench.synthetic.predictions import predictions

# How much of a method's skill is left on blurred images.
BLURRED = 0.6


def load_challenge(folder: Path, organiser: User, methods: Sequence[tuple[User, str, float]]) -> None:
    """`methods` are each one's user, name and skill. The folder keeps the file, and answers to upload."""
    file, now = write_challenge(folder, days=-2), timezone.now()
    text = file.read_text(encoding="utf-8").replace('feedback = "none"', 'feedback = "public"')
    file.write_text(text, encoding="utf-8")
    dataset = apply(read_challenge(text), partial(beside, file), organiser, Options(publish=True)).dataset
    assert dataset
    for user in (organiser, *(user for user, _, _ in methods)):
        enter(dataset, user, approved=True, accept_terms=True)
    dataset.entrants.update(affiliation="Synthetic institute")
    for seed, (user, name, skill) in enumerate(methods):
        for slugs, answers in _answers(dataset, skill, seed).items():
            sent = now - timedelta(days=(12 if "dev" in slugs else 1), hours=-seed)
            # The weakest stands as the organisers' baseline.
            draft = Submission(name=name, created_at=sent, baseline=not seed)
            upload, sender = (
                SimpleUploadedFile("answers.csv", answers.write_csv().encode()),
                user if seed else organiser,
            )
            if "image" in answers:
                draft.declared = {"parameters": round(60 * skill**2, 1)}
                submit_embeddings(draft, dataset, slugs, upload, sender)
            else:
                draft.protocol = dataset.protocols.get(slug=slugs[0])
                submit(draft, upload, sender)
    for slugs, answers in _answers(dataset, 0.65, len(methods)).items():
        answers.write_csv(folder / ("embeddings.csv" if "image" in answers else f"scores-{slugs[0]}.csv"))
    while work("small"):
        pass
    reveal(dataset.phases.get(slug="development"), organiser)
    announce(dataset, "The development phase is revealed, and the final phase is open.", organiser)


def _answers(dataset: Dataset, skill: float, seed: int) -> dict[tuple[str, ...], pl.DataFrame]:
    """Each file, by the protocols that it answers."""
    scores: dict[tuple[str, ...], pl.DataFrame] = {}
    vectors = {}
    for protocol in dataset.protocols.all():
        left, truth = skill * (BLURRED if "blurred" in protocol.slug else 1), protocol.truth.load()
        if protocol.truth.takes_scores:
            scores[protocol.slug,] = predictions(truth, skill=left * BLURRED, seed=seed)
        else:
            vectors[protocol.slug] = pair_embeddings(truth, skill=left, seed=seed)
    return {**scores, tuple(vectors): pl.concat(vectors.values())}
