"""What is secret at each stage, and the three ways in which a walk is searched for it.

A label of 0 or 1 cannot be searched for, and nothing can in a PNG. So each contest is also run as a twin
whose secrets differ: an answer that changes depends on a secret, whatever its format.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from benchmark.models import Dataset
from evaluation.results.disclosure import SMALLEST_SLICE
from tests.leaks.contests import Twin
from tests.leaks.replay import replayed
from tests.leaks.walk import Walk

TWINS = {
    "running": Twin(public_labels=True, private_labels=True, rivals_files=True, private_entry=True),
    "closed": Twin(public_labels=True, private_labels=True, rivals_files=True, private_entry=True),
    "revealed": Twin(public_labels=True, rivals_files=True, private_entry=True),
    # An open protocol shows the hash of a public entry's file.
    "open": Twin(private_entry=True),
}
# These list every trial, and say nothing about one.
LISTS_OF_TRIALS = re.compile(r"/(trials\.csv|images\.csv|sample\.csv|file)($|\?)")


def spellings(results):
    """As JSON and exports write each value, to more places than could match by chance."""
    values = (each.value for metrics in results for each in metrics.values() if each.value is not None)
    return {repr(value)[:10] for value in values if len(repr(value)) > 10}


@cache
def rates(trials):
    return {repr(part / whole)[:10] for whole in range(1, trials + 1) for part in range(whole)}


def secrets(contest, stage):
    """Texts that no answer may hold, by their kind."""
    truth, entries = contest.protocol.truth, (contest.own, contest.rivals, contest.private, contest.baseline)
    public, private = ([contest.result(each, split) for each in entries] for split in ("public", "private"))
    found = {
        "source name": {"own-id-", "own-image-", "own-subject-"},
        "key": {contest.protocol.dataset.key, contest.rivals.team.invitation},
        "rival's file": {contest.rivals_mark, contest.private.file_digest},
    }
    if stage == "open":
        return found
    table = truth.load().table
    small = [part.metrics for each in private for part in each.slices if part.trials < SMALLEST_SLICE]
    found["rival's file"].add(contest.rivals.file_digest)
    found |= {
        "truth's hash": {truth.digest},
        # The instructions quote the first three.
        "single trial": set(table["id"][3:]),
        "label": {f"{label:.7f}" for label in table["label"] if isinstance(label, float)},
        "public value": spellings(each.metrics for each in public),
        "fold or small slice": spellings(
            [*small, *(fold.metrics for each in private for fold in each.folds)]
        ),
    }
    if stage != "revealed":
        return found | {"private value": spellings(each.metrics for each in private)}
    # Now that values are shown, a rate such as 6/37 can equal a secret one by chance.
    return {kind: texts - rates(len(table)) for kind, texts in found.items()}


def secret_plots(contest, stage):
    """As patterns. Until a protocol is open, its curves and folds would spell the labels out."""
    allowed = {"open": contest.plots(), "revealed": ["by-camera"]}.get(stage, [])
    return [rf"/plots/{key}\." for key in contest.plots() if key not in allowed]


class Rules(NamedTuple):
    """Each by stage."""

    twins: dict
    secrets: Callable
    secret_plots: Callable


ONE_PHASE = Rules(TWINS, secrets, secret_plots)


@dataclass
class Findings:
    # Each leak by its kind and the request that gave it, with the place in the answer.
    leaks: dict
    # By viewer and request.
    answers: dict

    @property
    def kinds(self):
        return {kind for kind, _ in self.leaks}

    def requests(self, kind):
        return {request for its, request in self.leaks if its == kind}


def search(contest_class, folder, *, stage, viewers, rules=None, under=ONE_PHASE):
    """Walks a contest at `stage` for what is secret at `rules`, by default the same stage.

    `viewers` gives each one's pattern of addresses.
    """
    rules = rules or stage
    with replayed(folder) as world:
        contest = contest_class(world, Twin())
        contest.advance(stage)
        texts, plots = under.secrets(contest, rules), under.secret_plots(contest, rules)
        before = _state(contest)
        first = {name: Walk(contest, getattr(contest, name)).explore(only) for name, only in viewers.items()}
        assert _state(contest) == before or "organiser" in viewers
    with replayed(folder) as world:
        twin = contest_class(world, under.twins[rules])
        twin.advance(stage)
        second = _flat({name: Walk(twin, getattr(twin, name)).repeat(first[name]) for name in viewers})
    answers = _flat(first)
    leaks = {
        ("twin differs", request): _difference(answers[request], other)
        for request, other in second.items()
        if other != answers[request]
    }
    patterns = {
        kind: re.compile("|".join(map(re.escape, each)).encode()) for kind, each in texts.items() if each
    }
    held = cache(lambda text: {kind: at[0] for kind, each in patterns.items() if (at := each.search(text))})
    for request, answer in answers.items():
        if answer.status == 200 and any(re.search(plot, request) for plot in plots):
            leaks["secret plot", request] = ""
        for kind, text in (held(answer.headers) | held(answer.content)).items():
            if not (kind == "single trial" and LISTS_OF_TRIALS.search(request)):
                leaks[kind, request] = text
    return Findings(leaks, answers)


def _flat(by_viewer):
    return {f"{name}: {request}": each for name in by_viewer for request, each in by_viewer[name].items()}


def _difference(*answers):
    ours, theirs = (b"%d %b %b" % answer for answer in answers)
    at = next((at for at, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0)
    return ours[max(at - 60, 0) : at + 40], theirs[at : at + 40]


def _state(contest):
    return list(Dataset.objects.values()), contest.protocol.dataset.audit_log.count()
