"""A challenge of two phases and three tracks to walk, and what is secret at each of its stages.

The first phase is the contest of `Verification`. The final one gives no feedback, and has a protocol for
scores with its own ids and a training list, one for scores or embeddings, and one for embeddings only.
"""

from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np
import polars as pl
import tomli_w
from django.utils import timezone

from evaluation.challenges.applying import Options, apply
from evaluation.challenges.file import read_challenge
from evaluation.organiser.people.rulings import hide
from evaluation.organiser.phases import save_phase
from evaluation.organiser.reveals import reveal
from facebench.api.challenge import beside
from tests.leaks import rules
from tests.leaks.contests import MATES, PUBLIC, ROWS, Verification
from tests.world import api

# Each stage, with that of the first phase. The final phase runs in the second and the third.
STAGES = {"first": "running", "second": "revealed", "turned": "open", "closed": "open", "over": "open"}
TRACKS = {
    "scores": {"protocols": ["ratings", "pairs"], "rank_by": "borda"},
    "embeddings": {"protocols": ["pairs", "blind"], "rank_by": "mean-minus-deviation"},
    "both-phases": {"protocols": ["main", "pairs"]},
}
# The labels follow the first, or in a twin the second. A file follows one of the two.
STRENGTHS = np.random.default_rng(7).random((2, len(ROWS)))
DAY = timedelta(days=1)
# An image of the final phase, but not in the twin.
GUESS = "later-image-7.jpg"
API = "/api/v1/datasets/contest/"


def guess(follows, seed):
    strength, noise = STRENGTHS[follows], np.random.default_rng(seed).random(len(ROWS) // 2)[MATES]
    return 0.35 * (strength + strength[ROWS ^ 1]) + 0.3 * noise


def rows_of(table):
    return table["source_id"].str.extract(r"(\d+)").cast(int).to_numpy()


def vectors(protocol, similarities):
    """For each image of a list of pairs, so that the cosines are these."""
    table = protocol.truth.load().table
    turns = np.random.default_rng(0).uniform(0, 6, len(ROWS))[MATES][rows_of(table)]
    angles = np.concatenate([turns, turns + np.arccos(similarities[rows_of(table)])])
    names = pl.concat([table["image_a"], table["image_b"]]).cast(pl.String)
    return pl.DataFrame({"image": names, "embedding_0": np.cos(angles), "embedding_1": np.sin(angles)})


class Phased(Verification):
    def __init__(self, world, twin):
        super().__init__(world, twin)
        self.dataset, self.entries = self.protocol.dataset, []
        self.other = world.user("other", self.protocol)
        self.outsider = world.user("outsider", is_organiser=True)
        self.entrant.organises.get().organisers.add(self.outsider)
        self.add_final_phase(twin)
        self.final = {each.slug: each for each in self.dataset.protocols.filter(phase__slug="final")}
        self.enter("organiser", 0, baseline=True)

    def add_final_phase(self, twin):
        strength = STRENGTHS[int(twin.later_labels)]
        strength = np.where(PUBLIC & twin.later_public_labels, strength[ROWS ^ 1], strength)
        name = "twins-image" if twin.later_images else "later-image"
        rows = pl.DataFrame({"split": np.where(PUBLIC, "public", "private"), "fold": MATES % 2 + 1})
        ratings = rows.with_columns(
            id=pl.Series([f"{name}-{row}.jpg" for row in ROWS]), label=(1 + 9 * strength).round(7)
        ).with_columns(role=pl.lit("test"))
        training = {"id": [f"{name}-taught-{row}.jpg" for row in range(9)], "label": 5.0, "role": "train"}
        tables = {"ratings": pl.concat([ratings, pl.DataFrame(training)], how="diagonal")}
        for slug in "pairs", "blind":
            images = {
                f"image_{side}": [f"own-image-{name}-{slug}-{row}{side}.jpg" for row in ROWS] for side in "ab"
            }
            ids = {
                "id": [f"own-id-{name}-{slug}-{row}" for row in ROWS],
                "label": (strength > 0.5).astype(int),
            }
            tables[slug] = rows.hstack(pl.DataFrame(ids | images))
        protocols = {
            slug: {"kind": "table", "path": f"{slug}.csv", "task": "verification"} for slug in tables
        }
        protocols["ratings"] |= {"task": "regression", "scale": [1, 10], "keep_ids": True}
        protocols["blind"] |= {"embeddings_only": True}
        for slug, table in tables.items():
            table.write_csv(self.world.folder / f"{slug}.csv")
        final = {"protocols": list(tables), "opens": timezone.now() + DAY, "feedback": "none"}
        file = {"slug": "contest", "protocols": protocols, "phases": {"final": final}, "suites": TRACKS}
        locate = partial(beside, self.world.folder / "challenge.toml")
        self.world.begin("the final phase")
        apply(read_challenge(tomli_w.dumps(file)), locate, self.organiser, Options(publish=True))

    def ratings(self, guessed):
        table = self.final["ratings"].truth.load().table
        return (
            pl.DataFrame({"id": table["id"], "score": 1 + 9 * guessed[rows_of(table)]}).write_csv().encode()
        )

    def enter(self, team, follows, **fields):
        """One file of scores, and one of embeddings for both lists of pairs."""
        guessed = guess(follows, seed=len(self.entries))
        embeddings = pl.concat(vectors(self.final[slug], guessed) for slug in ("pairs", "blind"))
        sent = self.world.embedded(team, self.protocol, embeddings, protocols="pairs,blind", **fields)
        sent["ratings"] = self.world.score(team, self.final["ratings"], self.ratings(guessed), **fields)
        assert [each.status for each in sent.values()] == ["scored"] * 3, [
            each.problems for each in sent.values()
        ]
        self.entries.append(sent)

    def advance(self, stage):
        reached, phase = list(STAGES)[: list(STAGES).index(stage) + 1], self.dataset.phases.get(slug="final")
        super().advance(STAGES[stage])
        if "second" in reached:
            save_phase(
                phase, {"opens_at": timezone.now() - DAY, "closes_at": timezone.now() + DAY}, self.organiser
            )
            # In the twin the entrant's other upload is its best, and the two other teams change places.
            for team, follows in ("entrant", 0), ("entrant", 1), ("rival", 1), ("other", 0):
                self.enter(team, follows)
            # Each ruling sends the entrant a notice.
            for reason in "A look at it", "":
                hide(self.entries[1]["pairs"], self.organiser, reason)
        if "closed" in reached:
            save_phase(phase, {"closes_at": timezone.now() - timedelta(seconds=1)}, self.organiser)
        if "over" in reached:
            reveal(phase, self.organiser)

    def walked(self):
        """The final phase's submissions whose addresses are asked for."""
        baseline, *others = self.entries
        own = (
            [others[0]["ratings"], others[0]["blind"], others[1]["pairs"], others[2]["pairs"]]
            if others
            else []
        )
        return [baseline["blind"], *(own or [baseline["ratings"]])]

    def parameters(self):
        """The first phase's own addresses are walked as a contest of one phase."""
        return super().parameters() | {
            "protocol": ["main", *self.final],
            "phase": [self.protocol.phase.slug, "final"],
            "id": [each.id for each in self.walked()],
            "suite": list(TRACKS),
            "announcement": [0, *self.dataset.announcements.values_list("id", flat=True)[:1]],
            "key": ["roc", "folds", "scatter", "progress"],
        }

    def queries(self):
        """Each view reads only the parameters that it knows, so one query can serve several."""
        compared = f"a={self.entries[0]['pairs'].id}&b={self.entries[-1]['pairs'].id}"
        return ["split=public", "split=private", "sort=auc&baseline=1", f"{compared}&sort=contest/pairs"]

    def files(self):
        """The wrong ones are told what they lack. One asks whether an image is in the final phase."""
        first = vectors(self.protocol, guess(0, seed=0))
        guessed = first[:1].with_columns(image=pl.lit(GUESS))
        embeddings = {"few": first[:5], "the first phase's": first, "a guess": pl.concat([first, guessed])}
        page, found = "/datasets/contest/embeddings/", {}
        for name, table in embeddings.items():
            found[f"check of {name}"] = API + "embeddings/checks/", {"file": table.write_csv().encode()}
        few = found["check of few"][1]
        found["embeddings for blind"] = API + "embeddings/", few | {"protocols": "blind"}
        found["embeddings as a baseline"] = API + "embeddings/", few | {"baseline": "true"}
        found["embeddings in the form"] = page, few | {"protocols": ["pairs", "blind"], "check": ""}
        wrong = {"file": f"id,score\n{GUESS},1\n".encode()}
        for slug, protocol in self.final.items():
            found[f"check for {slug}"] = api(protocol, "checks/"), wrong
            found[f"scores for {slug}"] = api(protocol, "submissions/"), wrong
            found[f"form for {slug}"] = protocol.get_absolute_url() + "submit/", wrong | {"check": ""}
        return found


def lists_of(protocol):
    truth = protocol.truth.load().table
    columns = [truth[name].cast(pl.String) for name in ("id", "image_a", "image_b") if name in truth]
    return set(pl.concat(columns)) - {GUESS}


def secrets(contest, stage):
    found, final = rules.secrets(contest, STAGES[stage]), contest.final
    entries = [each for sent in contest.entries for each in sent.values()]
    public, private = ([contest.result(each, split) for each in entries] for split in ("public", "private"))
    values = {
        "later public value": [each.metrics for each in public],
        "later fold": [fold.metrics for each in private for fold in each.folds],
        "later private value": [each.metrics for each in private if stage != "over"],
    }
    found |= {kind: rules.spellings(each) - rules.rates(len(ROWS)) for kind, each in values.items()}
    found |= {
        "later label": {f"{label:.7f}" for label in final["ratings"].truth.load().table["label"]},
        "later truth's hash": {str(each.truth) for each in final.values()},
        "pair that is not issued": set(final["blind"].truth.load().table["id"]),
    }
    if stage == "first":
        found |= {f"list of {slug}": lists_of(each) for slug, each in final.items()}
        found["training list"] = {"-taught-"}
    return found


def secret_plots(contest, stage):
    final = "|".join([*contest.final, *(str(each.id) for each in contest.walked())])
    return [rf"/({final})/plots/(?!progress)", r"/compare/plots/.*\?a="]


def twin_at(stage):
    """At the end only the final phase's public labels are secret, as in any revealed contest."""
    later = {"later_public_labels": True} if stage == "over" else {"later_labels": True}
    return replace(rules.TWINS[STAGES[stage]], later_images=stage == "first", **later)


PHASES = rules.Rules({stage: twin_at(stage) for stage in STAGES}, secrets, secret_plots)
