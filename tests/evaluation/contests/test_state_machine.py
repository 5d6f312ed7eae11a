"""Plays a challenge with every act of entrants and organisers, against the plain model in `model.py`.

CONTEST_EXAMPLES sets how many challenges are played. Setting it also draws new ones in each run.
"""

import os
from contextlib import ExitStack, nullcontext

import pytest
from django.core.cache import caches
from django.core.exceptions import ValidationError
from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from benchmark.accounts.models import Standing
from benchmark.errors.refusals import Refused
from evaluation.models import Submission
from evaluation.organiser import actions, reveals
from evaluation.organiser.people.entrants import rule_on_entrant
from evaluation.organiser.people.rulings import hide, rule_on_team
from evaluation.organiser.phases import save_phase
from evaluation.results.standings import change_own
from evaluation.truths.corrections import make_alone, way_back
from facebench import Rejected
from tests.evaluation.contests.invariants import Watched
from tests.evaluation.contests.model import METRICS, TEAMS, Challenge, Upload
from tests.evaluation.contests.moods import LABELS, flipped, guesses, kill_worker
from tests.evaluation.contests.season import Season, in_days
from tests.world import drain

users = st.sampled_from(list(TEAMS))
protocols = st.sampled_from(list(Challenge().contests))
phases = st.sampled_from(list(Challenge().phases))
rights = st.integers(5, 9)
files = st.tuples(users, rights, rights, st.sampled_from([False, False, False, True]))
places = st.integers(0, 50)


def allowed_if(allowed, refusal=Refused):
    return nullcontext() if allowed else pytest.raises(refusal)


def when(condition):
    """For a rule that needs such a protocol. `Play.having` gives it."""
    return precondition(lambda machine: any(map(condition, machine.model.contests.values())))


def can_fail(contest):
    return contest.having("queued") or not all(each.stuck for each in contest.to_rescore())


def is_stuck(contest):
    return any(each.stuck for each in contest.to_rescore())


def can_turn_open(contest):
    return contest.phase.revealed and contest.latest.sealed


class Play(Watched):
    def __init__(self, season):
        super().__init__(season)
        self.stack = ExitStack()
        self.organiser, self.people = season.organiser, self.model.people
        self.stack.enter_context(transaction.atomic())
        self.stack.callback(transaction.set_rollback, True)
        caches["boards"].clear()
        self.versions = {each: {each.truth: season[each].truth} for each in self.model.contests.values()}

    def teardown(self):
        self.stack.close()

    def having(self, condition, place):
        found = list(filter(condition, self.model.contests.values()))
        contest = found[place % len(found)]
        self.concerns(contest.phase)
        return contest

    def named(self, slug):
        return self.having(lambda each: each.slug == slug, 0)

    def chosen(self, place, condition=lambda upload: upload.team):
        found = [(contest, each) for contest, each in self.model.uploads() if condition(each)]
        contest, upload = found[place % len(found)]
        self.concerns(contest.phase)
        return contest, upload, Submission.objects.get(id=upload.id)

    def adopted(self, contest, version):
        self.versions[contest][version] = self.season[contest].latest_truth
        contest.adopt(version)

    @initialize(
        first=st.lists(files, min_size=3, max_size=6),
        last=st.lists(files, min_size=2, max_size=4),
        picks=st.lists(places, max_size=4),
        late=users,
        stages=st.tuples(st.integers(0, 3), st.sampled_from([2, 1, 3, 0, 2, -1])),
    )
    def begin(self, first, last, picks, late, stages):
        """Some phases start further on, or few would get to their last stages."""
        if stages[1] >= 0:
            self.move("final", opens=-3)
        for file in first:
            self.upload("dev", file)
        for user, public, private, is_private in last:
            self.upload("left", (user, public, private, is_private))
            self.upload("right", (user, private, public, False))
        self.work()
        for place in picks:
            self.pick_or_unpick(place)
        for phase, stage in zip(self.model.phases.values(), stages, strict=True):
            if stage >= 1:
                self.move(phase.slug, closes=-2)
        for phase, stage in zip(self.model.phases.values(), stages, strict=True):
            if stage == 1:
                self.grant_a_later_close(phase.slug, late, 1)
                self.work()
            if stage >= 2:
                self.reveal(phase.slug)
            if stage >= 3:
                self.turn_open(-1)

    @rule(slug=protocols, file=files)
    def upload(self, slug, file):
        contest, (user, public, private, is_private) = self.named(slug), file
        if user in self.people.accounts:
            with allowed_if(contest.takes_upload(user)):
                classes = guesses(public, private)
                sent = self.season.send(user, contest, classes, private=is_private)
                contest.uploads.append(Upload(sent.id, user, classes, is_private))

    @rule(slug=protocols, right=st.integers(6, 10))
    def send_baseline(self, slug, right):
        contest, classes = self.named(slug), guesses(right, right)
        sent = self.season.send(self.organiser.username, contest, classes, baseline=True)
        contest.uploads.append(Upload(sent.id, None, classes, False))

    @when(lambda contest: contest.having("queued") or contest.coming)
    @rule()
    def work(self):
        drain()
        for contest in self.model.contests.values():
            if contest.having("queued") or contest.coming:
                self.concerns(contest.phase)
            contest.work()

    @when(can_fail)
    @rule()
    def fail(self):
        key = kill_worker().submission_id
        _, upload, _ = self.chosen(0, lambda each: each.id == key)
        if upload.status == "queued":
            upload.status = "failed"
        else:
            upload.stuck = True

    @when(is_stuck)
    @rule(place=places)
    def retry(self, place):
        contest = self.having(is_stuck, place)
        actions.retry(self.season[contest], self.organiser)
        contest.adopt(contest.coming)

    @when(lambda contest: not contest.phase.revealed)
    @rule(place=places)
    def pick_or_unpick(self, place):
        contest, upload, submission = self.chosen(place)
        # The reveal marks as final whatever stands, picked or not.
        if contest.phase.revealed:
            return
        picks = sum(each.picked for each in contest.uploads if each.team == upload.team)
        shown = (
            upload in contest.entries()
            and not upload.hidden
            and upload.team not in self.people.off_the_boards
        )
        with allowed_if(contest.may_choose(upload) and (upload.picked or (shown and picks < 2))):
            change_own(submission, final=not upload.picked)
            upload.picked = not upload.picked

    @rule(place=places)
    def make_private_or_public(self, place):
        self.flip_private(*self.chosen(place))

    def flip_private(self, contest, upload, submission):
        with allowed_if(contest.may_choose(upload) and not upload.picked):
            change_own(submission, private=not upload.private)
            upload.private = not upload.private

    @when(lambda contest: contest.contest_truth and any(each.private for each in contest.uploads))
    @rule()
    def show_the_private_files(self):
        """After the reveal their teams know which were lucky."""
        for contest, upload in self.model.uploads():
            if upload.private and contest.contest_truth:
                self.concerns(contest.phase)
                self.flip_private(contest, upload, Submission.objects.get(id=upload.id))

    @rule(place=places)
    def withdraw(self, place):
        contest, upload, submission = self.chosen(place)
        with allowed_if(contest.may_choose(upload)):
            change_own(submission, withdrawn=True)
            upload.withdrawn, upload.picked = True, False

    @rule(place=places)
    def hide(self, place):
        _, upload, submission = self.chosen(place)
        with allowed_if(not upload.hidden):
            hide(submission, self.organiser, "Against the rules")
            upload.hidden = True

    @when(lambda contest: any(each.hidden for each in contest.uploads))
    @rule(place=places)
    def restore(self, place):
        _, upload, submission = self.chosen(place, lambda each: each.hidden)
        hide(submission, self.organiser, "")
        upload.hidden = False

    @rule(user=users)
    def ban_or_lift(self, user):
        self.concerns()
        self.people.banned ^= {TEAMS[user]}
        reason = "Two accounts" if TEAMS[user] in self.people.banned else ""
        rule_on_team(self.season.teams[TEAMS[user]], self.organiser, ban_reason=reason)

    @rule(user=users)
    def suspend_or_restore(self, user):
        if user in self.people.accounts:
            self.concerns()
            self.people.suspend_or_restore(user)
            standing = Standing.SUSPENDED if user in self.people.suspended else Standing.APPROVED
            rule_on_entrant(self.season.dataset.entrants.get(user__username=user), standing, self.organiser)

    @rule(slug=phases, user=users, closes=st.sampled_from([3, 1, -1]))
    def grant_a_later_close(self, slug, user, closes):
        """At once the team tries a protocol of each phase, and so does another team."""
        phase, team = self.model.phases[slug], TEAMS[user]
        with allowed_if(phase.may_grant(team, closes)):
            wanted = {"closes_at": in_days(closes), "late_phase": self.season.phase(slug)}
            rule_on_team(self.season.teams[team], self.organiser, **wanted)
            self.people.grants[team] = phase, closes
            for protocol in "dev", "left":
                for sender in user, "bo":
                    self.upload(protocol, (sender, 10, 10, False))

    @rule(slug=protocols, rows=st.sets(st.sampled_from([5, 6, 7, 15, 16, 17]), min_size=1))
    def correct(self, slug, rows):
        contest = self.named(slug)
        version = contest.latest._replace(labels=flipped(LABELS, rows))
        self.season.apply(self.model, {slug: self.season.listed(slug, version.labels)}, correct=True)
        if version != contest.latest:
            self.adopted(contest, version)

    @rule(slug=protocols, agreed=st.booleans())
    def rank_by_the_other_metric(self, slug, agreed):
        contest = self.named(slug)
        (metric,) = METRICS.keys() - {contest.latest.metric}
        with allowed_if(agreed or not (contest.truth.sealed and contest.phase.closed_for(None)), Rejected):
            self.season.apply(self.model, {slug: {"primary": metric}}, correct=agreed)
            self.adopted(contest, contest.latest._replace(metric=metric))

    @precondition(lambda machine: any(map(machine.earlier_versions, machine.versions)))
    @rule(place=places)
    def undo(self, place):
        contest = self.having(self.earlier_versions, place)
        earlier, protocol = self.earlier_versions(contest), self.season[contest]
        version = earlier[place % len(earlier)]
        make_alone(
            way_back(protocol, protocol.versions.get(id=self.versions[contest][version].id)), self.organiser
        )
        self.adopted(contest, version)

    def earlier_versions(self, contest):
        latest = contest.latest
        return [each for each in self.versions[contest] if each != latest and each.sealed == latest.sealed]

    @rule(
        slug=phases,
        times=st.sampled_from([{"closes": -2}, {"closes": 2}, {"closes": None}, {"opens": -3}, {"opens": 1}]),
        by_file=st.booleans(),
    )
    def move_the_opening_or_the_close(self, slug, times, by_file):
        self.move(slug, by_file=by_file, **times)

    def move(self, slug, *, by_file=False, **times):
        """It concerns no board, so none may move."""
        phase = self.model.phases[slug]
        allowed = phase.may_run(**({"opens": phase.opens, "closes": phase.closes} | times))
        with allowed_if(allowed, Rejected if by_file else ValidationError):
            if by_file:
                self.season.apply(self.model, moved={slug: times})
            else:
                changes = {f"{name}_at": in_days(time) for name, time in times.items()}
                save_phase(self.season.phase(slug), changes, self.organiser)
            vars(phase).update(times)

    @when(lambda contest: contest.phase.closed_for(None) and not contest.phase.revealed)
    @rule(slug=phases)
    def reveal(self, slug):
        phase = self.model.phases[slug]
        self.concerns(phase)
        with allowed_if(self.model.may_reveal(phase)):
            reveals.reveal(self.season.phase(slug), self.organiser)
            self.model.reveal(phase)

    @when(can_turn_open)
    @rule(place=places)
    def turn_open(self, place):
        contest = self.having(can_turn_open, place)
        with allowed_if(not contest.coming):
            reveals.turn_open(self.season[contest], self.organiser)
            self.adopted(contest, contest.truth._replace(sealed=False))
            self.work()

    @rule(user=users)
    def delete_account(self, user):
        if user in self.people.accounts:
            self.concerns()
            own = [each for _, each in self.model.uploads() if each.user == user]
            with allowed_if(all(each.status != "queued" for each in own)):
                self.season.erase(user)
                self.people.accounts.remove(user)
                for contest in self.model.contests.values():
                    contest.erase(user)


@pytest.mark.slow
def test_challenge_follows_the_plain_model(world):
    season, examples = Season(world), os.environ.get("CONTEST_EXAMPLES")
    run_state_machine_as_test(
        lambda: Play(season),
        settings=settings(
            max_examples=int(examples or 8),
            stateful_step_count=35,
            derandomize=not examples,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
