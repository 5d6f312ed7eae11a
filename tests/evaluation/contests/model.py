"""The rules of a contest, written as plainly as they can be, with no database."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tests.evaluation.contests.moods import LABELS, SIDE

QUOTA = 4
ROWS = {"public": range(SIDE), "private": range(SIDE, 2 * SIDE), "all": range(2 * SIDE)}


class Version(NamedTuple):
    labels: tuple
    sealed: bool


@dataclass(eq=False)
class Upload:
    id: object
    team: str
    classes: tuple
    private: bool
    status: str = "queued"
    picked: bool = False
    withdrawn: bool = False
    hidden: bool = False
    erased: bool = False
    # Its rescoring was given up.
    stuck: bool = False
    # Accuracy by version and split.
    values: dict = field(default_factory=dict)

    def score(self, version):
        self.values[version] = {
            split: sum(self.classes[row] == version.labels[row] for row in rows) / len(rows)
            for split, rows in ROWS.items()
        }


@dataclass
class Contest:
    uploads: list = field(default_factory=list)
    banned: set = field(default_factory=set)
    truth: Version = field(default_factory=lambda: Version(LABELS, True))
    coming: Version | None = None
    contest_truth: Version | None = None
    closed: bool = False
    # From the close on, the uploads that take part. From the reveal on, those that can still stand.
    frozen: list | None = None
    finalists: list | None = None

    @property
    def latest(self):
        return self.coming or self.truth

    def having(self, status):
        return [each for each in self.uploads if each.status == status]

    def takes_upload(self, team):
        spent = sum(each.team == team and each.status != "failed" for each in self.uploads)
        shut = self.closed or (self.truth.sealed and (self.finalists is not None or spent >= QUOTA))
        return team not in self.banned and not shut

    def may_choose(self, upload):
        """Whether its team may pick, withdraw or hide it."""
        fixed = self.closed if self.truth.sealed else upload in self.entries()
        return not fixed and not upload.withdrawn

    def entries(self):
        taking_part = [each for each in self.uploads if not each.private and not each.withdrawn]
        return [
            each for each in (taking_part if self.frozen is None else self.frozen) if each.status == "scored"
        ]

    def close(self):
        self.closed = True
        self.frozen = [each for each in self.uploads if not each.private and not each.withdrawn]

    def reveal(self):
        self.finalists = []
        for team in {each.team for each in self.uploads}:
            entries = self.in_order([each for each in self.entries() if each.team == team], "public")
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

    def erase(self, uploads):
        for each in uploads:
            each.erased = True
            kept = self.frozen is not None and each in self.entries()
            each.values = {
                version: value for version, value in each.values.items() if kept and version.sealed
            }
            if not kept:
                each.withdrawn, each.picked = True, False
        self.switch()

    def value(self, upload, split):
        return upload.values[self.truth if split == "all" else self.contest_truth or self.truth][split]

    def in_order(self, uploads, split):
        return sorted(uploads, key=lambda each: (-self.value(each, split), self.uploads.index(each)))

    def board(self, split):
        """Rank, id and value. Each team uses one method name, so it has one row on the open board too."""
        found = self.entries()
        if split == "all":
            found = [
                each for each in self.having("scored") if not (each.private or each.withdrawn or each.erased)
            ]
        if split == "private" and self.finalists is not None:
            found = self.finalists
        rows = []
        for team in {each.team for each in found} - self.banned:
            own = [each for each in found if each.team == team and not each.hidden]
            if split == "private":
                own = [each for each in own if each.picked] or self.in_order(own, "public")[:1]
            rows += self.in_order(own, split)[:1]
        rows = self.in_order(rows, split)
        values = [self.value(each, split) for each in rows]
        return [
            (values.index(value) + 1, each.id, round(value, 3))
            for each, value in zip(rows, values, strict=True)
        ]
