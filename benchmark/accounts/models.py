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
    # Granted by the organiser: uploads beyond the quota on each protocol, and a later close.
    extra_slots = models.PositiveIntegerField(default=0)
    closes_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="team_name_is_unique")]

    def __str__(self) -> str:
        return self.name


class Entrant(models.Model):
    """A user's place on a dataset."""

    dataset = models.ForeignKey("benchmark.Dataset", on_delete=models.CASCADE, related_name="entrants")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="entries")
    team = models.ForeignKey(Team, on_delete=models.CASCADE, related_name="members")
    approved = models.BooleanField(default=False)
    # How often `approved` was ruled on, so that a page from before a ruling cannot overrule it.
    rulings = models.PositiveIntegerField(default=0)
    # Into the present team. A member can remove those who joined later.
    joined_at = models.DateTimeField(default=timezone.now)
    accepted_terms_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_team_per_user")]

    def __str__(self) -> str:
        return str(self.user)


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
