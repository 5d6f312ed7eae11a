"""Plays contests with every act of entrants and organisers, against the plain model in `model.py`.

CONTEST_EXAMPLES sets how many contests are played. Setting it also draws new ones in each run.
"""

import os
from contextlib import ExitStack, nullcontext

import pytest
from django.core.cache import caches
from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from benchmark.accounts.models import Team, User
from benchmark.errors.refusals import Refused
from benchmark.models import Phase
from evaluation.models import Submission
from evaluation.organiser import actions, reveals
from evaluation.organiser.people.rulings import hide, rule_on_team
from evaluation.results.disclosure import disclose
from evaluation.results.standings import change_own
from evaluation.submissions.membership import move
from evaluation.truths.corrections import make_alone, way_back
from tests.evaluation.contests.model import QUOTA, Contest, Upload, Version
from tests.evaluation.contests.moods import LABELS, file_of, flipped, guesses, kill_worker, table
from tests.world import drain

# Team by user. Two share a team, so that one can outlive the other.
TEAMS = {"ada": "ada", "abe": "ada", "bo": "bo", "cy": "cy"}
users = st.sampled_from(list(TEAMS))
rights = st.integers(5, 9)
files = st.tuples(users, rights, rights, st.sampled_from([False, False, True]))
places = st.integers(0, 50)


def allowed_if(allowed):
    return nullcontext() if allowed else pytest.raises(Refused)


def when(condition):
    return precondition(lambda machine: condition(machine.model))


class Play(RuleBasedStateMachine):
    def __init__(self, moods):
        super().__init__()
        self.moods, self.model, self.stack = moods, Contest(), ExitStack()
        self.stack.enter_context(transaction.atomic())
        self.stack.callback(transaction.set_rollback, True)
        caches["boards"].clear()
        self.uploads_of = {user: [] for user in TEAMS}
        self.versions = {self.model.truth: moods.protocol.truth}
        self.last = None

    def teardown(self):
        self.stack.close()

    def chosen(self, place):
        upload = self.model.uploads[place % len(self.model.uploads)]
        return upload, Submission.objects.get(id=upload.id)

    def adopted(self, version):
        self.versions[version] = self.moods.protocol.latest_truth
        self.model.adopt(version)

    @initialize(
        first=st.lists(files, min_size=4, max_size=8),
        picks=st.lists(places, max_size=3),
        stage=st.integers(0, 3),
    )
    def begin(self, first, picks, stage):
        """Some contests start further on, or few would get to their last stages."""
        for file in first:
            self.upload(file)
        self.work()
        for place in picks:
            self.pick_or_unpick(place)
        for step in [self.close, self.reveal, self.turn_open][:stage]:
            step()

    @rule(file=files)
    def upload(self, file):
        user, public, private, is_private = file
        if user in self.uploads_of:
            with allowed_if(self.model.takes_upload(TEAMS[user])):
                classes = guesses(public, private)
                sent = self.moods.world.queue(user, self.moods.protocol, file_of(classes), private=is_private)
                self.model.uploads.append(Upload(sent.id, TEAMS[user], classes, is_private))
                self.uploads_of[user].append(self.model.uploads[-1])

    @when(lambda model: model.having("queued") or model.coming)
    @rule()
    def work(self):
        drain()
        self.model.work()

    @when(lambda model: model.having("queued") or not all(each.stuck for each in model.to_rescore()))
    @rule()
    def fail(self):
        key = kill_worker().submission_id
        upload = next(each for each in self.model.uploads if each.id == key)
        if upload.status == "queued":
            upload.status = "failed"
        else:
            upload.stuck = True

    @when(lambda model: any(each.stuck for each in model.to_rescore()))
    @rule()
    def retry(self):
        actions.retry(self.moods.protocol, self.moods.organiser)
        self.model.adopt(self.model.coming)

    @when(lambda model: not model.finalists)
    @rule(place=places)
    def pick_or_unpick(self, place):
        model, (upload, submission) = self.model, self.chosen(place)
        picks = sum(each.picked for each in model.uploads if each.team == upload.team)
        shown = upload in model.entries() and not upload.hidden and upload.team not in model.banned
        fits = upload.picked or (shown and picks < 2 and model.truth.sealed)
        with allowed_if(model.may_choose(upload) and fits):
            change_own(submission, final=not upload.picked)
            upload.picked = not upload.picked

    @rule(place=places)
    def make_private_or_public(self, place):
        upload, submission = self.chosen(place)
        with allowed_if(self.model.may_choose(upload) and not upload.picked):
            change_own(submission, private=not upload.private)
            upload.private = not upload.private

    @when(lambda model: model.contest_truth and any(each.private for each in model.uploads))
    @rule()
    def show_the_private_files(self):
        """After the reveal their teams know which were lucky."""
        for place, upload in enumerate(self.model.uploads):
            if upload.private:
                self.make_private_or_public(place)

    @rule(place=places)
    def withdraw(self, place):
        upload, submission = self.chosen(place)
        with allowed_if(self.model.may_choose(upload)):
            change_own(submission, withdrawn=True)
            upload.withdrawn, upload.picked = True, False

    @rule(place=places)
    def hide(self, place):
        upload, submission = self.chosen(place)
        with allowed_if(not upload.hidden):
            hide(submission, self.moods.organiser, "Against the rules")
            upload.hidden = True

    @when(lambda model: any(each.hidden for each in model.uploads))
    @rule(place=places)
    def restore(self, place):
        hidden = [each for each in self.model.uploads if each.hidden]
        upload = hidden[place % len(hidden)]
        hide(Submission.objects.get(id=upload.id), self.moods.organiser, "")
        upload.hidden = False

    @rule(place=places)
    def ban_or_lift(self, place):
        upload, submission = self.chosen(place)
        self.model.banned ^= {upload.team}
        reason = "Two accounts" if upload.team in self.model.banned else ""
        rule_on_team(submission.team, self.moods.organiser, ban_reason=reason)

    @rule(rows=st.sets(st.sampled_from([5, 6, 7, 15, 16, 17]), min_size=1))
    def correct(self, rows):
        version = Version(flipped(LABELS, rows), self.model.latest.sealed)
        self.moods.load(table(version.labels))
        if version != self.model.latest:
            self.adopted(version)

    @precondition(lambda machine: machine.earlier_versions())
    @rule(place=places)
    def undo(self, place):
        earlier = self.earlier_versions()
        version = earlier[place % len(earlier)]
        protocol = self.moods.protocol
        make_alone(
            way_back(protocol, protocol.versions.get(id=self.versions[version].id)), self.moods.organiser
        )
        self.adopted(version)

    def earlier_versions(self):
        latest = self.model.latest
        return [each for each in self.versions if each != latest and each.sealed == latest.sealed]

    @when(lambda model: model.frozen is None)
    @rule()
    def close(self):
        self.moods.close()
        self.model.close()

    @when(lambda model: model.closed and model.finalists is None)
    @rule()
    def reveal(self):
        with allowed_if(not self.model.having("queued") and not self.model.coming):
            reveals.reveal(self.moods.protocol.phase, self.moods.organiser)
            self.model.reveal()

    @when(lambda model: model.finalists is not None and model.latest.sealed)
    @rule()
    def turn_open(self):
        with allowed_if(not self.model.coming):
            reveals.turn_open(self.moods.protocol, self.moods.organiser)
            self.adopted(Version(self.model.truth.labels, False))
            self.work()
            self.model.closed = False

    @rule(user=users)
    def delete_account(self, user):
        if user in self.uploads_of:
            with allowed_if(all(each.status != "queued" for each in self.uploads_of[user])):
                self.moods.erase(User.objects.get(username=user))
                self.model.erase(self.uploads_of.pop(user))

    def board(self, split):
        shown = disclose(self.moods.protocol, split, organiser=self.moods.organiser)
        rows = list(shown.board())
        ranks = shown.ranks([row.sort_key for row in rows])
        return [
            (ranks[row.sort_key], row.submission_id, round(shown.metric_values(row)["accuracy"].value, 3))
            for row in rows
        ]

    @invariant()
    def no_acknowledged_upload_is_lost(self):
        statuses = dict(Submission.objects.values_list("id", "status"))
        assert statuses == {each.id: each.status for each in self.model.uploads}

    @invariant()
    def quotas_hold(self):
        spent = Submission.objects.spending_quota().filter(truth__sealed=True)
        teams = list(spent.values_list("team", flat=True))
        assert max(map(teams.count, teams), default=0) <= QUOTA

    @invariant()
    def boards_are_the_models(self):
        for split in ["public", "private"] + ["all"] * (not self.model.truth.sealed):
            assert self.board(split) == self.model.board(split), split

    @invariant()
    def after_the_close_only_a_logged_ruling_or_a_correction_moves_the_final_board(self):
        """This one does not lean on the model's boards."""
        protocol = self.moods.protocol
        if self.model.frozen is None or (protocol.sealed and self.model.having("queued")):
            return
        rulings = protocol.dataset.audit_log.filter(action__regex="^(Hid|Restored|Team) ").count()
        causes, board = (rulings, protocol.sealed_truth), self.board("private")
        if self.last and self.last[0] == causes:
            assert board == self.last[1]
        self.last = causes, board


@pytest.mark.slow
def test_contest_follows_the_plain_model(moods):
    dataset = moods.protocol.dataset
    for user in TEAMS:
        moods.world.user(user, moods.protocol)
    move(dataset, User.objects.get(username="abe"), Team.objects.get(name="ada"))
    Phase.objects.update(total_limit=QUOTA)
    examples = os.environ.get("CONTEST_EXAMPLES")
    run_state_machine_as_test(
        lambda: Play(moods),
        settings=settings(
            max_examples=int(examples or 10),
            stateful_step_count=40,
            derandomize=not examples,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
