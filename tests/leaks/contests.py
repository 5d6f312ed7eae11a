"""Small synthetic contests to walk. To add one, subclass `Contest` and name it in `CONTESTS`."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl
from django.utils import timezone

from benchmark.accounts.models import Entrant
from benchmark.declared_fields import fields_from
from benchmark.models import Phase, Suite, SuiteColumn
from evaluation.organiser import reveals
from evaluation.results.disclosure import Detail, Disclosure
from evaluation.submissions.declaring import mend
from evaluation.suites.defining import metrics_for, save_suite
from facebench.datasets.spec import ImportOptions
from facebench.exports.formats import FORMATS
from facebench.plots.registry import overlays_for, plots_for
from facebench.synthetic.datasets import DemoDataset
from tests.world import drain, fresh

STAGES = ("running", "closed", "revealed", "open")
ROWS = np.arange(240)
# Rows 2k and 2k + 1 are mates: every file answers them alike, and they share a fold, a slice and a split.
MATES = ROWS // 2
PUBLIC = MATES < 36


@dataclass(frozen=True)
class Twin:
    """What a second run of a contest changes. While all of it is secret, no answer may change."""

    # Mates swap their labels, which leaves every public value as it was.
    public_labels: bool = False
    private_labels: bool = False
    # The column that the rival's files have beside the answers, and so their hashes.
    rivals_files: bool = False
    private_entry: bool = False
    # Of a later phase: the swap among mates, labels under which other files are the best, and other images.
    later_public_labels: bool = False
    later_labels: bool = False
    later_images: bool = False


class Contest:
    """One sealed table, a baseline, an entrant who organises another dataset, and a rival's private entry."""

    options: ImportOptions
    answer_column: str
    visitor = None

    def labels(self, strength):
        """From a number between 0 and 1 for each trial."""
        raise NotImplementedError

    def answers(self, strength):
        return self.labels(strength)

    def names(self, labels):
        """The columns of images and subjects."""
        return {
            "image": [f"own-image-{row}.jpg" for row in ROWS],
            "subject": [f"own-subject-{mate}" for mate in MATES],
        }

    def __init__(self, world, twin):
        self.world = world
        self.strength = np.random.default_rng(0).random(len(ROWS))
        self.organiser = world.user("organiser", is_organiser=True)
        self.protocol = self.load(twin)
        self.entrant = world.user("entrant", self.protocol, is_organiser=True)
        self.load_elsewhere()
        self.rivals_mark = f"rivals-own-column-{twin.rivals_files}"
        self.own = self.upload("entrant", seed=1)
        self.rivals = self.upload("rival", seed=2, mark=self.rivals_mark)
        self.private = self.upload("rival", seed=3 + twin.private_entry, mark=self.rivals_mark, private=True)
        self.rival = self.rivals.user
        self.baseline = self.upload("organiser", seed=5, mark=self.rivals_mark, baseline=True)
        self.reported = self.protocol.reported.create(name="Paper", citation="Table 1", metrics={})
        # One suite asks for a metric that the board does not show before the reveal.
        for slug, metric in {"primary": "", "other": metrics_for(self.protocol)[:2][-1].key}.items():
            columns = [SuiteColumn(protocol=self.protocol, metric=metric)]
            save_suite(Suite(slug=slug, title=slug), columns, None, fields_from({"note": {}}))
        # What a private entry declares is as secret as its file.
        mend(self.private, {"note": self.rivals_mark})

    def table(self, twin):
        strength = np.where(PUBLIC & twin.public_labels, self.strength[ROWS ^ 1], self.strength)
        if twin.private_labels:
            strength = np.where(PUBLIC, strength, np.random.default_rng(1).random(len(ROWS)))
        labels = self.labels(strength)
        columns = {
            "id": [f"own-id-{row}" for row in ROWS],
            "label": labels,
            "fold": MATES % 2 + 1,
            "split": np.where(PUBLIC, "public", "private"),
            # The private split has too few of the webcam's trials to show them at the reveal.
            "slice_camera": np.array(["phone", "phone", "studio", "studio", "webcam"])[MATES % 5],
        }
        return pl.DataFrame(columns | self.names(labels))

    def load(self, twin, slug="contest", organiser=None, **choices):
        self.table(twin).write_csv(path := self.world.folder / "truth.csv")
        demo = DemoDataset("table", slug, "Synthetic", (path,), self.options, sealed=True)
        return self.world.load(demo, organiser=organiser or self.organiser, **choices)

    def load_elsewhere(self):
        path = self.world.folder / "elsewhere.csv"
        path.write_text("id,label\na,1\nb,2\nc,4\n")
        demo = DemoDataset("table", "elsewhere", "Synthetic", (path,), ImportOptions("regression"))
        self.world.load(demo, organiser=self.entrant)

    def upload(self, team, *, seed, mark=None, **fields):
        noise = np.random.default_rng(seed).random(len(ROWS) // 2)[MATES]
        guess = 0.3 * (self.strength + self.strength[ROWS ^ 1]) + 0.4 * noise
        rows = self.protocol.truth.load().table["source_id"].str.extract(r"(\d+)").cast(int).to_numpy()
        file = {"id": self.protocol.truth.load().table["id"], self.answer_column: self.answers(guess)[rows]}
        content = pl.DataFrame(file | ({mark: "x"} if mark else {})).write_csv().encode()
        submission = self.world.score(team, self.protocol, content, **fields)
        assert submission.status == "scored", submission.problems
        return submission

    def advance(self, stage):
        reached = STAGES[: STAGES.index(stage) + 1]
        if "closed" in reached:
            Phase.objects.filter(protocols=self.protocol).update(
                closes_at=timezone.now() - timedelta(seconds=1)
            )
        if "revealed" in reached:
            reveals.reveal(fresh(self.protocol).phase, self.organiser)
        if "open" in reached:
            reveals.turn_open(fresh(self.protocol), self.organiser)
            drain()
            assert not fresh(self.protocol).sealed

    def result(self, submission, split):
        """All that is stored, whoever may see it."""
        stored = submission.results.get(split=split)
        return Disclosure(submission.protocol, stored.truth, split, Detail.EVERYTHING).result(stored)

    def plots(self):
        result = self.result(self.own, "private")
        return {plot.key: plot for plot in (*plots_for(result), *overlays_for(result))}

    def parameters(self):
        """The values to try for each parameter of a route."""
        return {
            "dataset": [self.protocol.dataset.slug],
            "protocol": [self.protocol.slug],
            "phase": [self.protocol.phase.slug],
            "id": [each.id for each in (self.own, self.rivals, self.private, self.baseline)],
            "name": ["matrix", "train.csv", "truth.parquet"],
            "key": [*self.plots(), "progress"],
            "format": list(FORMATS),
            "invitation": ["0" * 32],
            "entrant": [Entrant.objects.get(user=self.rival).id],
            "username": [self.rival.username],
            "announcement": [0],
            "team": [self.rivals.team_id],
            "reported": [self.reported.id],
            "suite": ["primary", "other"],
            "version": [self.protocol.truth_id],
        }

    def queries(self):
        """What a view that reads its query is asked, beside the plain address."""
        primary, other = list(self.result(self.own, "private").metrics)[:2]
        splits = [f"split={split}" for split in ("public", "private", "all")]
        sliced = [f"sort={key}&slice=camera=webcam" for key in (primary, other)]
        between = self.result(self.own, "private").differentials
        sliced += [f"sort={next(iter(part.metrics))}/{part.by}" for part in between]
        return [*splits, f"sort={other}", *sliced, f"b={self.private.id}"]

    def files(self):
        """Uploads to try, by a name for each: the address, and the fields with the file's bytes."""
        return {}


class Regression(Contest):
    options, answer_column = ImportOptions("regression", (1, 10)), "score"

    def labels(self, strength):
        # Long labels, which no other number on a page can match by chance.
        return (1 + 9 * strength).round(7)


class Classification(Contest):
    options, answer_column = ImportOptions("classification"), "class"

    def labels(self, strength):
        return np.array(["calm", "glad", "sad"])[np.digitize(strength, [0.4, 0.6])]


class Verification(Contest):
    options, answer_column = ImportOptions("verification"), "similarity"

    def labels(self, strength):
        return (strength > 0.5).astype(int)

    def answers(self, strength):
        return strength.round(7)

    def names(self, labels):
        return {f"image_{side}": [f"own-image-{row}{side}.jpg" for row in ROWS] for side in "ab"} | {
            "subject_a": [f"own-subject-{mate}" for mate in MATES],
            "subject_b": [
                f"own-subject-{mate}" + ("" if same else "x")
                for mate, same in zip(MATES, labels, strict=True)
            ],
        }


class Embeddings(Contest):
    """A sealed image list of 40 subjects with 10 images each, as ORL is."""

    options = ImportOptions()
    subjects = np.arange(400) // 10

    def vectors(self, seed):
        random = np.random.default_rng(seed)
        return random.normal(size=(40, 12))[self.subjects] + random.normal(0, 0.6, (400, 12))

    def table(self, twin):
        rows, subjects, public = np.arange(400), self.subjects.copy(), self.subjects < 12
        # Every file gives these two images one vector, so that swapping them changes no value.
        if twin.public_labels:
            subjects[[0, 10]] = subjects[[10, 0]]
        if twin.private_labels:
            subjects[~public] = np.random.default_rng(1).permutation(subjects[~public])
        return pl.DataFrame(
            {
                "image": [f"own-image-{row}.jpg" for row in rows],
                "subject": [f"own-subject-{subject}" for subject in subjects],
                "split": np.where(public, "public", "private"),
                "slice_camera": np.where(rows < 392, np.array(["phone", "studio"])[rows % 2], "webcam"),
            }
        )

    def load(self, twin):
        self.table(twin).write_csv(path := self.world.folder / "truth.csv")
        demo = DemoDataset("image-list", "contest", "Synthetic", (path,), sealed=True)
        protocol = self.world.load(demo, organiser=self.organiser)
        protocol.slug = "main"
        protocol.save()
        return protocol

    def upload(self, team, *, seed, mark=None, **fields):
        table, vectors = self.protocol.truth.load().table, self.vectors(seed)
        vectors[10] = vectors[0]
        rows = table["source_id"].str.extract(r"(\d+)").cast(int).to_numpy()
        file = pl.DataFrame(vectors[rows], orient="row").insert_column(0, table["id"].alias("image"))
        file = file.with_columns(pl.lit("x").alias(mark)) if mark else file
        submission = self.world.embedded(team, self.protocol, file, **fields)["main"]
        assert submission.status == "scored", submission.problems
        return submission


CONTESTS = {
    "regression": Regression,
    "classification": Classification,
    "verification": Verification,
    "embeddings": Embeddings,
}
