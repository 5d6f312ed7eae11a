"""A pair list whose genuine pairs come first, from the organiser's form to a ranked submission."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark.models import Protocol
from tests.pages import followed

LINES = "".join(f"a{n}/1.jpg {'a' if n < 30 else 'b'}{n}/2.jpg {int(n < 30)}\n" for n in range(60))


@pytest.mark.parametrize("labels", ["", "sealed"])
def test_the_form_gives_the_remedy_and_takes_it(world, labels):
    browser = world.browser(world.user("olga", is_organiser=True))

    def post(**fields):
        file = SimpleUploadedFile("pairs.txt", LINES.encode())
        given = {"title": "Ours", "slug": "ours", "kind": "pair-list", "labels": labels, "lists": file}
        return followed(browser, browser.post("/organise/new/", given | fields))

    assert "Fold 1 has only genuine pairs" in post().text
    assert post(folds=3, stratified=True).status_code == 302
    protocol = Protocol.objects.get()
    assert protocol.truth.sealed == bool(labels)
    assert protocol.truth.load().table.group_by("fold", "label").len()["len"].to_list() == [10] * 6
    assert protocol.imported.options["folds"] == 3
