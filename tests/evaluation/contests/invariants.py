"""What must hold after every act in a challenge. The acts are in `test_state_machine.py`."""

from collections import Counter

from hypothesis.stateful import RuleBasedStateMachine, invariant

from evaluation.models import Submission
from evaluation.results.disclosure import primary_values
from tests.evaluation.contests.model import TRACKS, Challenge

RULINGS = "^(Hid|Restored|Team|Suspended|Approved) "


class Watched(RuleBasedStateMachine):
    def __init__(self, season):
        super().__init__()
        self.season, self.model = season, Challenge()
        # The phases that the last act concerned, and what was seen before it.
        self.concerned, self.boards, self.finals = set(), {}, {}

    def concerns(self, *phases):
        """With none named, it concerns all."""
        self.concerned |= set(phases or self.model.phases.values())

    @invariant()
    def no_acknowledged_upload_is_lost(self):
        statuses = dict(Submission.objects.values_list("id", "status"))
        assert statuses == {each.id: each.status for _, each in self.model.uploads()}

    @invariant()
    def quotas_hold_on_each_protocol(self):
        spent = Submission.objects.spending_quota().filter(truth__sealed=True, baseline=False)
        for (slug, _), count in Counter(spent.values_list("protocol__slug", "team")).items():
            assert count <= self.model.contests[slug].phase.quota

    @invariant()
    def boards_hold(self):
        """Reading the boards takes most of the time, so they are read once for all of these."""
        stored = self.season.protocols()
        boards = {
            (contest, split): self.season.board(stored[slug], split, self.season.organiser)
            for slug, contest in self.model.contests.items()
            for split in ["public", "private"] + ["all"] * (not contest.truth.sealed)
        }
        tracks = self.season.tracks({slug: self.model.track_split(slug) for slug in TRACKS})
        self.an_act_moves_only_its_own_phases_boards(boards)
        self.after_the_close_only_a_logged_ruling_or_a_correction_moves_a_final_board(boards, tracks, stored)
        self.nothing_is_shown_without_feedback_before_the_reveal(stored)
        assert boards == {(contest, split): contest.board(split) for contest, split in boards}
        assert tracks == {slug: self.model.track(slug) for slug in TRACKS}

    def an_act_moves_only_its_own_phases_boards(self, boards):
        for (contest, split), board in self.boards.items():
            assert contest.phase in self.concerned or boards[contest, split] == board, (contest.slug, split)
        self.boards, self.concerned = boards, set()

    def after_the_close_only_a_logged_ruling_or_a_correction_moves_a_final_board(
        self, boards, tracks, stored
    ):
        """This one does not lean on the model's boards."""
        rulings, finals = self.season.dataset.audit_log.filter(action__regex=RULINGS).count(), {}
        for slug, contest in self.model.contests.items():
            if self.model.is_over(contest.phase):
                rows = [row for row in boards[contest, "private"] if row[0]]
                finals[slug] = (rulings, stored[slug].sealed_truth), rows
        for slug, names in TRACKS.items():
            if self.model.track_split(slug) == "private":
                finals[slug] = [finals[name][0] for name in names], tracks[slug]
        for slug in finals.keys() & self.finals.keys():
            (causes, rows), (earlier_causes, earlier_rows) = finals[slug], self.finals[slug]
            assert causes != earlier_causes or rows == earlier_rows, slug
        self.finals = finals

    def nothing_is_shown_without_feedback_before_the_reveal(self, stored):
        for slug, contest in self.model.contests.items():
            if not contest.shows_values:
                assert self.season.board(stored[slug]) == []
                shown = primary_values(list(stored[slug].submissions.all()))
                assert {value and value.value for _, _, value in shown} <= {None}
