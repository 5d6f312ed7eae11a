import io
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from django.utils import timezone

from benchmark.models import Phase
from evaluation.organiser import reveals
from facebench.datasets.spec import ImportOptions
from facebench.synthetic.datasets import DemoDataset


@pytest.fixture
def submission(world, tmp_path):
    """On a sealed list where every site is large, and one camera is rare."""
    rows = np.arange(1600)
    columns = {
        "id": rows,
        "label": rows % 2,
        "slice_site": np.where(rows % 4 < 2, "north", "south"),
        "slice_camera": np.where(rows < 40, "rare", "usual"),
    }
    pl.DataFrame(columns).write_csv(tmp_path / "sites.csv")
    demo = DemoDataset(
        "table", "sites", "Sites", (tmp_path / "sites.csv",), ImportOptions(task="verification"), True
    )
    return world.score("lab", world.load(demo, organiser=world.user("olga", is_organiser=True)), skill=0.2)


def shown(world, submission):
    """The result, and the text of the page and of the bundle."""
    browser, page = world.browser(submission.user), submission.get_absolute_url()
    bundle = ZipFile(io.BytesIO(b"".join(browser.get(page + "bundle.zip"))))
    texts = [bundle.read(name).decode() for name in bundle.namelist() if not name.endswith(".pdf")]
    result = browser.get(f"/api/v1/submissions/{submission.id}/").json()["result"]
    return result, browser.get(page).text, " ".join([*bundle.namelist(), *texts])


@pytest.mark.slow
def test_differentials_open_with_the_reveal_unless_they_rest_on_a_small_slice(world, submission):
    result, page, bundle = shown(world, submission)
    assert result["differentials"] == []
    assert "ratio at FAR" not in page + bundle

    Phase.objects.update(closes_at=timezone.now())
    reveals.reveal(submission.protocol.phase, world.user("olga"))
    stored = submission.results.get(split="private").details["differentials"]
    assert {part["by"] for part in stored} == {"site", "camera"}
    result, page, bundle = shown(world, submission)
    assert result["differentials"] == [part for part in stored if part["by"] == "site"]
    assert all("fmr_at_far_1e-1" in part["metrics"] for part in result["slices"])
    assert "Differences by site" in page
    assert "fmr-by-site.pdf" in bundle
    assert "groups-site-fmr.tex" in bundle
    assert "Differences by camera" not in page
    assert "fmr-by-camera" not in bundle
    assert "groups-camera" not in bundle
    board = world.browser().get(submission.protocol.get_absolute_url(), {"slice": "site=north"})
    assert "TAR at own FAR 1e-1" in board.text
    public = world.browser().get(f"/api/v1/submissions/{submission.id}/", {"split": "public"})
    assert public.json()["result"]["differentials"] == []
