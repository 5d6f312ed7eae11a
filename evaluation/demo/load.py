"""Fills the demo's home, through the real importers and the real way of an upload."""

import logging
import tempfile
from datetime import timedelta
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmark.accounts.models import User
from benchmark.accounts.signup import add_user
from benchmark.accounts.teams import enter
from benchmark.accounts.tokens import issue_token
from benchmark.models import Dataset, Protocol, ReportedResult
from evaluation.demo.challenge import load_challenge
from evaluation.jobs.evaluate import work
from evaluation.models import Setting, Submission
from evaluation.submissions.submitting import submit, submit_embeddings
from evaluation.truths.choices import Choices
from evaluation.truths.importing import import_dataset
from facebench.synthetic.datasets import DemoDataset, write_demo, write_image_list
from facebench.synthetic.predictions import embeddings, predictions

# Each has a team of its own, and they come in this order, some days apart.
METHODS = [
    ("Synthetic baseline", 0.15, Setting.UNSUPERVISED),
    ("Synthetic small", 0.5, Setting.RESTRICTED),
    ("Synthetic large", 0.78, Setting.UNRESTRICTED_LABELLED),
    ("Synthetic ensemble", 0.82, Setting.UNRESTRICTED_LABELLED),
]
# The real datasets whose files the synthetic ones imitate, by kind.
MODELLED_ON = {"scut-fbp5500": "SCUT-FBP5500", "lfw": "LFW", "qlfw": "QLFW", "fgnet": "FG-NET"}
DAYS_APART = 9
SAMPLE_SKILL = 0.65


def load_demo(samples: Path) -> str:
    """Writes a file to upload for each protocol into `samples`, and gives the lines to print."""
    logging.getLogger("evaluation").setLevel(logging.WARNING)
    user, password = add_user("demo", is_organiser=True)
    teams = [User.objects.create(username=f"synthetic-lab-{number}") for number in range(1, len(METHODS) + 1)]
    with tempfile.TemporaryDirectory() as folder:
        datasets = [_import(demo, user) for demo in write_demo(Path(folder))]
        contest = _import(write_image_list(Path(folder)), user)
    samples.mkdir()
    for dataset in datasets:
        for entrant in (user, *teams):
            enter(dataset, entrant, approved=True)
        for protocol in dataset.protocols.all():
            _enter_methods(protocol, teams)
            sample = predictions(protocol.truth.load(), skill=SAMPLE_SKILL, seed=len(METHODS))
            sample.write_csv(samples / f"{dataset.slug}-{protocol.slug}.csv")
    _enter_embeddings(contest, user, teams, samples)
    methods = [(team, name, skill) for team, (name, skill, _) in zip(teams, METHODS, strict=True)]
    load_challenge(samples / "challenge", user, methods)
    while work("small"):
        pass
    return (
        "All its data is synthetic, and is deleted when it stops.\n"
        f"Sign in as: {user.username}\n"
        f"Password:   {password}\n"
        f"Token:      {issue_token(user, 'demo')}\n"
        f"Files to upload: {samples}"
    )


def _import(demo: DemoDataset, organiser: User) -> Dataset:
    dataset = Dataset(slug=demo.slug, kind=demo.kind, title=demo.title)
    choices = Choices(demo.options.task, demo.options.scale, demo.sealed)
    import_dataset(dataset, demo.paths, choices, actor=organiser, publish=True)
    # The real dataset's words and its paper's values do not describe these files.
    laid_out = f", laid out as {MODELLED_ON[demo.kind]} is" if demo.kind in MODELLED_ON else ""
    dataset.description = f"Synthetic data{laid_out}. No real face or model is behind it."
    dataset.citation = dataset.bibtex = dataset.terms = dataset.homepage = ""
    dataset.save()
    ReportedResult.objects.filter(protocol__dataset=dataset).delete()
    return dataset


def _enter_methods(protocol: Protocol, teams: list[User]) -> None:
    for place, (user, (name, skill, setting)) in enumerate(zip(teams, METHODS, strict=True)):
        file = predictions(protocol.truth.load(), skill=skill, seed=place).write_csv().encode()
        sent = timezone.now() - timedelta(days=DAYS_APART * (len(METHODS) - place))
        draft = Submission(protocol=protocol, name=name, setting=setting, created_at=sent)
        submit(draft, SimpleUploadedFile("scores.csv", file), user)


def _enter_embeddings(dataset: Dataset, own: User, teams: list[User], samples: Path) -> None:
    truth = dataset.protocols.get(slug="all-pairs").truth.load()
    for entrant in (own, *teams):
        enter(dataset, entrant, approved=True)
    for place, (user, (name, skill, _)) in enumerate(zip(teams, METHODS, strict=True)):
        file = embeddings(truth, skill=skill, seed=place).write_csv().encode()
        sent = timezone.now() - timedelta(days=DAYS_APART * (len(METHODS) - place))
        draft = Submission(name=name, created_at=sent)
        submit_embeddings(draft, dataset, (), SimpleUploadedFile("embeddings.csv", file), user)
    embeddings(truth, skill=SAMPLE_SKILL, seed=len(METHODS)).write_csv(samples / f"{dataset.slug}.csv")
