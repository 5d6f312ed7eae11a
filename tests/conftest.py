import importlib
import os
from pathlib import Path

import pytest

from tests.servers import Postgres, find_program


@pytest.fixture(scope="session")
def data():
    """The folder of real, public files, which their terms keep out of the repository."""
    folder = os.environ.get("FACEBENCH_TEST_DATA")
    if not folder:
        pytest.skip("FACEBENCH_TEST_DATA names no folder of real files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it a test is skipped, or under CI fails."""

    def find(name):
        found = find_program(name)
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return find


@pytest.fixture(scope="session")
def postgres(program):
    with Postgres(program) as server:
        yield server


@pytest.fixture
def world(db, settings, tmp_path):
    """An empty server in this process, with real rows and files."""
    from django.core.cache import caches

    from tests.world import World

    storage = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": storage}
    caches["boards"].clear()
    return World(tmp_path)


@pytest.fixture
def with_mail(settings):
    """The settings and addresses of a server with EMAIL_URL. The mail lands in `mailoutbox`."""
    from django.urls import clear_url_caches

    def switch(mail):
        settings.MAIL = mail
        for module in "benchmark.urls", "benchmark.config.urls":
            importlib.reload(importlib.import_module(module))
        clear_url_caches()

    settings.ACCOUNT_SIGNUP_FIELDS = [*settings.ACCOUNT_SIGNUP_FIELDS, "email*"]
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"
    switch(True)
    yield
    switch(False)


def pytest_collection_modifyitems(items):
    """Tests that start servers or a browser are slow by their folder. Others say so themselves."""
    for item in items:
        if item.path.parent.name in ("browser", "formats", "services"):
            item.add_marker(pytest.mark.slow)
