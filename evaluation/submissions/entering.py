"""A user's own steps to enter a dataset. The team's page and the API both come through here."""

from http import HTTPStatus

from django.db import transaction

from benchmark.accounts.models import Entrant, Standing, User
from benchmark.accounts.teams import (
    enter,
    entrant_of,
    lock_teams,
    owes_affiliation,
    owes_terms,
    show_affiliations,
    why_barred,
)
from benchmark.errors.refusals import Refused
from benchmark.forms import fingerprint
from benchmark.models import Dataset
from evaluation.notices.telling import tell_of_waiting


def terms_version(dataset: Dataset) -> str:
    return fingerprint(dataset.entry_terms)


@transaction.atomic
def take_place(dataset: Dataset, user: User, *, accept_terms: bool = False) -> Entrant:
    """`enter`, and the organisers hear of a newcomer who has to wait."""
    lock_teams(dataset)
    is_new = not entrant_of(dataset, user)
    entrant = enter(dataset, user, accept_terms=accept_terms)
    if is_new and entrant.standing == Standing.WAITING:
        tell_of_waiting(entrant)
    return entrant


@transaction.atomic
def ask_to_enter(
    dataset: Dataset, user: User, *, accept_terms: bool, terms_read: str = "", affiliation: str = ""
) -> Entrant:
    """Also accepts changed terms, or changes the affiliation. `terms_read` is the version that they saw."""
    dataset.lock()
    entrant = entrant_of(dataset, user)
    if entrant and entrant.barred:
        raise Refused(str(why_barred(entrant)))
    if owes_terms(dataset, entrant):
        if terms_read and terms_read != terms_version(dataset):
            raise Refused(
                "The terms have changed since you read them. Read them again.", status=HTTPStatus.CONFLICT
            )
        if not accept_terms:
            raise Refused("To enter, you must accept the terms.", status=HTTPStatus.BAD_REQUEST)
    if owes_affiliation(dataset, entrant) and not affiliation:
        raise Refused("To enter, you must give your affiliation.", status=HTTPStatus.BAD_REQUEST)
    entrant = take_place(dataset, user, accept_terms=accept_terms)
    if dataset.asks_affiliation and affiliation not in ("", entrant.affiliation):
        entrant.affiliation = affiliation
        entrant.save(update_fields=["affiliation"])
        show_affiliations(entrant.team)
    return entrant
