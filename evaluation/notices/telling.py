"""Notices are saved in the transaction of what they tell of, so neither exists without the other."""

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from benchmark.accounts.models import Entrant, Notice, Team, User
from benchmark.models import Announcement, Dataset
from evaluation.notices.mailing import queue_mail


def tell(users: QuerySet[User], dataset: Dataset, text: str, *, page: str | None) -> None:
    """`page` names the dataset's page that the notice leads to, if the users can see one."""
    path = reverse(page, args=[dataset.slug]) if page else reverse("notices")
    _deliver(users, dataset=dataset, text=text, path=path)


def tell_of_invitation(user: User, dataset: Dataset, text: str) -> None:
    """It counts as read, since the site shows the invitation itself."""
    _deliver(only(user), dataset=dataset, text=text, path=reverse("notices"), read=True)


def tell_of_waiting(entrant: Entrant) -> None:
    dataset, text = entrant.dataset, f"{entrant} is waiting for approval."
    _deliver(dataset.organisers.all(), dataset=dataset, text=text, path=_page_of(entrant))


def end_waiting(dataset: Dataset, entrants: list[Entrant]) -> None:
    """One organiser has answered, so the others need not look."""
    notices = Notice.objects.filter(user__in=dataset.organisers.all(), path__in=list(map(_page_of, entrants)))
    notices.unread().update(read=True)


def _page_of(entrant: Entrant) -> str:
    return reverse("organise-entrant", args=[entrant.dataset.slug, entrant.id])


def only(user: User) -> QuerySet[User]:
    return User.objects.filter(id=user.id)


def members(team: Team) -> QuerySet[User]:
    return User.objects.filter(id__in=team.members.filter(approved=True).values("user"))


@transaction.atomic
def announce(dataset: Dataset, text: str, actor: User | None) -> Announcement:
    announcement = dataset.announcements.create(text=text)
    path = f"{dataset.get_absolute_url()}#announcements"
    _deliver(dataset.audience(), dataset=dataset, announcement=announcement, path=path)
    dataset.log(actor, f"Announced: {announcement}")
    return announcement


@transaction.atomic
def retract(announcement: Announcement, actor: User) -> None:
    """Its notices go with it, and so does the mail that has not left yet."""
    announcement.dataset.log(actor, f"Deleted the announcement: {announcement.text}")
    announcement.delete()


def _deliver(users: QuerySet[User], **fields: object) -> None:
    notices = [Notice(user_id=user, **fields) for user in users.values_list("id", flat=True)]
    queue_mail(Notice.objects.bulk_create(notices), users)
