"""The rules of a challenge, written as plainly as they can be, with no database. Times are days from now."""

from dataclasses import dataclass, field
from statistics import mean
from typing import NamedTuple

from tests.evaluation.contests.moods import LABELS, SIDE

# Team by user. Two share a team, so that one can outlive the other.
TEAMS = {"ada": "ada", "abe": "ada", "bo": "bo", "cy": "cy"}
TRACKS = {"final-track": ["left", "right"], "both-phases": ["dev", "left"]}
ROWS = {"public": range(SIDE), "private": range(SIDE, 2 * SIDE), "all": range(2 * SIDE)}


def accuracy(pairs):
    return mean(guess == label for guess, label in pairs)


def macro_f1(pairs):
    return mean(
        2 * pairs.count((name, name)) / sum(pair.count(name) for pair in pairs) for name in set(LABELS)
    )


METRICS = {"accuracy": accuracy, "macro_f1": macro_f1}


def ranked(rows):
    """Rows that end with their value, best first, each after its rank."""
    values = [row[-1] for row in rows]
    return [(1 + sum(value > row[-1] for value in values), *row) for row in rows]


class Version(NamedTuple):
    labels: tuple = LABELS
    sealed: bool = True
    metric: str = "accuracy"


@dataclass(eq=False)
class Upload:
    id: object
    # A baseline has no user and no team.
    user: str | None
    classes: tuple
    private: bool
    status: str = "queued"
    picked: bool = False
    withdrawn: bool = False
    hidden: bool = False
    erased: bool = False
    # Its rescoring was given up.
    stuck: bool = False
    # By version, and then by split and metric.
    values: dict = field(default_factory=dict)

    @property
    def team(self):
        return TEAMS.get(self.user)

    def score(self, version):
        self.values[version] = {
            (split, name): metric([(self.classes[row], version.labels[row]) for row in rows])
            for split, rows in ROWS.items()
            for name, metric in METRICS.items()
        }


@dataclass
class People:
    accounts: set = field(default_factory=lambda: set(TEAMS))
    suspended: set = field(default_factory=set)
    banned: set = field(default_factory=set)
    # The teams that a ruling has left with no approved member.
    deserted: set = field(default_factory=set)
    # By team: the phase and the time of its later close.
    grants: dict = field(default_factory=dict)

    @property
    def off_the_boards(self):
        return self.banned | self.deserted

    def suspend_or_restore(self, user):
        self.suspended ^= {user}
        self.deserted.add(TEAMS[user])
        self.deserted -= {TEAMS[each] for each in self.accounts - self.suspended} & {TEAMS[user]}


@dataclass(eq=False)
class Phase:
    slug: str
    people: People
    quota: int
    feedback: str
    opens: int
    closes: int | None = 2
    revealed: bool = False

    def closed_for(self, team):
        phase, later = self.people.grants.get(team, (None, 0))
        return self.revealed or (
            self.closes is not None and self.closes < 0 and not (phase is self and later > 0)
        )

    def may_run(self, opens, closes):
        same = (opens, closes) == (self.opens, self.closes)
        return same or (not self.revealed and (closes is None or opens < closes))

    def may_grant(self, team, closes):
        same = self.people.grants.get(team) == (self, closes)
        return same or (not self.revealed and self.closes is not None and self.closes < closes)


@dataclass(eq=False)
class Contest:
    """One protocol."""

    slug: str
    phase: Phase
    people: People
    uploads: list = field(default_factory=list)
    truth: Version = field(default_factory=Version)
    coming: Version | None = None
    contest_truth: Version | None = None
    # From the reveal on: the uploads that took part, and those that can still stand.
    frozen: list | None = None
    finalists: list | None = None

    @property
    def latest(self):
        return self.coming or self.truth

    @property
    def shows_values(self):
        return self.phase.revealed or self.phase.feedback == "public"

    def having(self, status):
        return [each for each in self.uploads if each.status == status]

    def takes_upload(self, user):
        phase, team = self.phase, TEAMS[user]
        spent = sum(each.team == team and each.status != "failed" for each in self.uploads)
        shut = phase.opens > 0 or phase.closed_for(team) or spent >= phase.quota
        barred = team in self.people.banned or user in self.people.suspended
        return not barred and not (shut and self.truth.sealed)

    def may_choose(self, upload):
        """Whether its team may pick, withdraw or hide it."""
        fixed = self.phase.closed_for(upload.team) if self.truth.sealed else upload in self.entries()
        return not fixed and not upload.withdrawn

    def entries(self):
        if self.phase.revealed:
            return self.frozen
        return [each for each in self.having("scored") if each.team and not (each.private or each.withdrawn)]

    def freeze(self):
        self.frozen, self.finalists = self.entries(), []
        for team in {each.team for each in self.frozen}:
            entries = self.in_order([each for each in self.frozen if each.team == team], "public")
            picks = [each for each in entries if each.picked]
            self.finalists += picks
            for each in entries if all(pick.hidden for pick in picks) else []:
                self.finalists.append(each)
                if not each.hidden:
                    break

    def to_rescore(self):
        scored = [each for each in self.having("scored") if not each.erased]
        return [each for each in scored if self.coming and self.coming not in each.values]

    def adopt(self, version):
        self.coming = None if version == self.truth else version
        for each in self.uploads:
            each.stuck = False
        self.switch()

    def work(self):
        for each in self.having("queued"):
            each.status = "scored"
            each.score(self.truth)
        for each in self.to_rescore():
            if not each.stuck:
                each.score(self.coming)
        self.switch()

    def switch(self):
        if not self.coming or self.to_rescore():
            return
        if self.coming.sealed == self.truth.sealed:
            for each in self.uploads:
                if self.truth in each.values:
                    each.values.setdefault(self.coming, each.values[self.truth])
        else:
            self.contest_truth = self.truth
        self.truth, self.coming = self.coming, None

    def erase(self, user):
        for each in (each for each in self.uploads if each.user == user):
            each.erased = True
            kept = self.phase.closed_for(each.team) and each in self.entries()
            each.values = {
                version: value for version, value in each.values.items() if kept and version.sealed
            }
            if not kept:
                each.withdrawn, each.picked = True, False
        self.switch()

    def version_of(self, split):
        return self.truth if split == "all" else self.contest_truth or self.truth

    def value(self, upload, split):
        version = self.version_of(split)
        return round(upload.values[version][split, version.metric], 3 if split == "public" else 9)

    def in_order(self, uploads, split):
        return sorted(uploads, key=lambda each: (-self.value(each, split), self.uploads.index(each)))

    def standing(self, split):
        """Each team uses one method name, so it has one row on the open board too."""
        found = self.entries()
        if split == "all":
            found = [
                each for each in self.having("scored") if not (each.private or each.withdrawn or each.erased)
            ]
        if split == "private" and self.phase.revealed:
            found = self.finalists
        rows = []
        for team in set(TEAMS.values()) - self.people.off_the_boards:
            own = [each for each in found if each.team == team and not each.hidden]
            if split == "private":
                own = [each for each in own if each.picked] or self.in_order(own, "public")[:1]
            rows += self.in_order(own, split)[:1]
        return self.in_order(rows, split)

    def board(self, split):
        """Rank, id and value. The last baseline stands under the rows, with no rank."""
        baselines = [each for each in self.uploads if not each.team and self.version_of(split) in each.values]
        return [
            *ranked([(each.id, self.value(each, split)) for each in self.standing(split)]),
            *((None, each.id, self.value(each, split)) for each in baselines[-1:]),
        ]


class Challenge:
    """A development phase that is running, and a final phase without feedback that has yet to open."""

    def __init__(self):
        self.people = people = People()
        first, last = Phase("development", people, 4, "public", -3), Phase("final", people, 2, "none", 1)
        self.phases = {each.slug: each for each in (first, last)}
        phases = {"dev": first, "left": last, "right": last}
        self.contests = {slug: Contest(slug, phase, people) for slug, phase in phases.items()}

    def contests_in(self, phase):
        return [each for each in self.contests.values() if each.phase is phase]

    def uploads(self):
        return [(contest, each) for contest in self.contests.values() for each in contest.uploads]

    def is_over(self, phase):
        """Whether it has closed for every team that could still upload, and all uploads are scored."""
        waiting = any(each.having("queued") for each in self.contests_in(phase))
        teams = {None, *TEAMS.values()} - self.people.off_the_boards
        return phase.revealed or (all(map(phase.closed_for, teams)) and not waiting)

    def may_reveal(self, phase):
        return self.is_over(phase) and not (
            phase.revealed or any(each.coming for each in self.contests_in(phase))
        )

    def reveal(self, phase):
        for contest in self.contests_in(phase):
            contest.freeze()
        phase.revealed = True

    def track_split(self, slug):
        return "private" if all(self.contests[name].phase.revealed for name in TRACKS[slug]) else "public"

    def track(self, slug):
        """Rank, each column's id and the mean, of each team. One that lacks a column has no rank or mean."""
        contests, split = [self.contests[name] for name in TRACKS[slug]], self.track_split(slug)
        columns = [{row.team: row for row in each.standing(split) if each.shows_values} for each in contests]
        whole, others = [], set()
        for team in set().union(*columns):
            cells = [column.get(team) for column in columns]
            ids = tuple(each and each.id for each in cells)
            if all(cells):
                values = [each.value(cell, split) for each, cell in zip(contests, cells, strict=True)]
                whole.append((ids, round(mean(values), 6)))
            else:
                others.add((None, ids, None))
        return {*ranked(whole), *others}
