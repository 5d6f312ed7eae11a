"""The suite that a dataset's kind brings with it."""

from collections.abc import Collection
from itertools import count

from django.db.models import F

from benchmark.models import Dataset, Suite
from facebench.datasets.spec import SuiteSpec


def add_to_own_suite(dataset: Dataset, spec: SuiteSpec | None, new: Collection[str]) -> None:
    """Adds the protocols with the slugs `new`. What an organiser has changed or taken out stays so."""
    if not spec or not spec.headings.keys() & set(new):
        return
    protocols = {each.slug: each for each in dataset.protocols.filter(slug__in=spec.headings)}
    if not (suite := Suite.objects.filter(origin=dataset).first()):
        if len(protocols) < 2:
            return
        new, title = protocols, f"{dataset.title}, {spec.title}"
        slug = _free_slug(f"{dataset.slug[:36]}-{spec.slug}")
        suite = Suite.objects.create(slug=slug, title=title, description=spec.description, origin=dataset)
    for place, (slug, heading) in enumerate(spec.headings.items(), 1):
        if slug in new:
            suite.columns.create(protocol=protocols[slug], place=place, heading=heading)
    Suite.objects.filter(id=suite.id).update(revision=F("revision") + 1)


def _free_slug(wanted: str) -> str:
    slugs = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(slug for slug in slugs if not Suite.objects.filter(slug=slug).exists())
