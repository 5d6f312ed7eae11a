import secrets
from typing import Any, Self

from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.db import models, transaction
from django.http import HttpRequest
from django.utils import timezone
from knox.models import AbstractAuthToken

from benchmark.validators import plain_text


def new_secret() -> str:
    return secrets.token_hex(16)


class User(AbstractUser):  # type: ignore[django-manager-missing]
    # May create datasets. Rights over a dataset come from `Dataset.organisers` alone.
    is_organiser = models.BooleanField(default=False)
    # The organiser whose roster made this account, who may therefore reset its password.
    made_by = models.ForeignKey("self", null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    wants_mail = models.BooleanField(default=True, db_default=True)

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        """Revokes the account's tokens when its password changes. Django ends its sessions."""
        # Set by `set_password`, except when a sign-in only renews the hash.
        if self.id and self._password is not None:  # type: ignore[attr-defined]
            Token.objects.filter(user=self).delete()
        super().save(*args, **kwargs)

    def lock(self) -> None:
        """Inside a transaction. Locks are taken in the order user, dataset, team, protocol."""
        User.objects.select_for_update(no_key=True).get(id=self.id)


Viewer = User | AnonymousUser


class SignedInRequest(HttpRequest):
    user: User


class Token(AbstractAuthToken):  # type: ignore[misc]
    name = models.CharField(max_length=60, validators=[plain_text])


class Team(models.Model):
    """Who a board's row and a quota belong to, on one dataset. A user starts in a team of their own."""

    dataset = models.ForeignKey("benchmark.Dataset", on_delete=models.CASCADE, related_name="teams")
    name = models.CharField("team name", max_length=160, validators=[plain_text])
    invitation = models.CharField(max_length=32, default=new_secret)
    ban_reason = models.CharField(max_length=300, blank=True)
    # A ruling left it with no approved member. Kept here, so that nothing but a ruling moves a board.
    suspended = models.BooleanField(default=False, db_default=False)
    # Granted by the organiser: uploads beyond the quota on each protocol, and a later close.
    extra_slots = models.PositiveIntegerField(default=0)
    closes_at = models.DateTimeField(null=True, blank=True)
    # The phase that the later close is for. Null stands for every phase.
    late_phase = models.ForeignKey(
        "benchmark.Phase", null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    # The organisers' baselines belong to a team that has no members, and that nobody can join.
    for_baselines = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="team_name_is_unique")]

    def __str__(self) -> str:
        return self.name


class Standing(models.TextChoices):
    WAITING = "waiting"
    APPROVED = "approved"
    SUSPENDED = "suspended"
    DECLINED = "declined"
    REMOVED = "removed"


class Entrants(models.QuerySet["Entrant"]):
    def waiting(self) -> Self:
        return self.filter(approved=False, barred="")


class Entrant(models.Model):
    """A user's place on a dataset."""

    dataset = models.ForeignKey("benchmark.Dataset", on_delete=models.CASCADE, related_name="entrants")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="entries")
    team = models.ForeignKey(Team, on_delete=models.CASCADE, related_name="members")
    approved = models.BooleanField(default=False)
    # Why one who is not approved does not wait either: a `Standing`, and the organiser's words.
    barred = models.CharField(max_length=10, blank=True, default="", db_default="")
    reason = models.CharField(max_length=300, blank=True, default="", db_default="")
    # How often `approved` was ruled on, so that a page from before a ruling cannot overrule it.
    rulings = models.PositiveIntegerField(default=0)
    # Into the present team. A member can remove those who joined later.
    joined_at = models.DateTimeField(default=timezone.now)
    # The text as it was when they last accepted it.
    accepted_terms = models.TextField(blank=True, default="", db_default="")
    accepted_terms_at = models.DateTimeField(null=True, blank=True)
    affiliation = models.CharField(
        max_length=120, blank=True, default="", db_default="", validators=[plain_text]
    )
    # This dataset's roster made the account, so each of its organisers may reset the password.
    made_account = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = Entrants.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_team_per_user")]

    def __str__(self) -> str:
        return str(self.user)

    @property
    def standing(self) -> Standing:
        return Standing.APPROVED if self.approved else Standing(self.barred or Standing.WAITING)


class Invitations(models.QuerySet["Invitation"]):
    def with_datasets(self) -> Self:
        return self.select_related("dataset").order_by("id")


class Invitation(models.Model):
    """An approved place on a dataset, offered by a roster to an account that it did not make."""

    dataset = models.ForeignKey("benchmark.Dataset", on_delete=models.CASCADE, related_name="invitations")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="invitations")
    invited_by = models.CharField(max_length=150)

    objects = Invitations.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_invitation_per_user")]

    def __str__(self) -> str:
        return str(self.user)


class OrganiserInvitation(models.Model):
    """An offer to organise a dataset. Until it is accepted, it gives no right and shows no truth."""

    dataset = models.ForeignKey(
        "benchmark.Dataset", on_delete=models.CASCADE, related_name="organiser_invitations"
    )
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="organiser_invitations")
    invited_by = models.CharField(max_length=150)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["dataset", "user"], name="one_organiser_invitation_per_user")
        ]

    def __str__(self) -> str:
        return str(self.user)


class Notices(models.QuerySet["Notice"]):
    def unread(self) -> Self:
        return self.filter(read=False)

    def newest_unread(self) -> list["Notice"]:
        """One more than a page shows, which tells it that there are more."""
        return list(self.unread().select_related("dataset", "announcement")[:4])


class Notice(models.Model):
    """What one user is told: a ruling, an announcement, or that somebody waits for them."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="notices", db_index=False)
    dataset = models.ForeignKey("benchmark.Dataset", on_delete=models.CASCADE, related_name="+")
    # It has one of these two.
    announcement = models.ForeignKey(
        "benchmark.Announcement", null=True, on_delete=models.CASCADE, related_name="+"
    )
    text = models.TextField(blank=True)
    # The address on this site where the user can act on it.
    path = models.CharField(max_length=200)
    read = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = Notices.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["user", "read"], name="notices_of_a_user")]

    def __str__(self) -> str:
        return self.announcement.text if self.announcement else self.text


class SentForm(models.Model):
    """A form that a browser has posted. `benchmark.requests.replays` answers its repeats."""

    digest = models.CharField(max_length=64, primary_key=True)
    # Encrypted. Empty while the first request is under way.
    answer = models.TextField(blank=True)
    saved_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.digest[:12]


class Arrival(models.Model):
    """An upload to a contest that is still being sent. The reveal waits for it."""

    dataset = models.ForeignKey("benchmark.Dataset", on_delete=models.CASCADE, related_name="arrivals")
    started_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.started_at)
