import shutil

import pytest

from tests.servers import Site
from tests.services.contest import Contest


@pytest.fixture(scope="session")
def contest(tmp_path_factory):
    return Contest(Site(tmp_path_factory.mktemp("seeded")), "large")


@pytest.fixture(scope="session")
def seeded(contest, tmp_path_factory):
    """Makes a site, not yet started, on its own copy of the contest's home."""

    def make(*arguments, **settings):
        site = Site(tmp_path_factory.mktemp("site"), "--processes", 1, *arguments, **settings)
        shutil.copytree(contest.folder.with_name("home"), site.home)
        return site

    return make
