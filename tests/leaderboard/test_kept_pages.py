"""One kept board serves every reader, and gives none of them anything of another's."""

import pytest
from django.test import Client

from benchmark.accounts.models import Token
from tests.world import api


@pytest.fixture
def protocol(world):
    protocol = world.ratings(organiser=world.user("olga"))
    world.score("lab", protocol)
    return protocol


def test_each_reader_gets_their_own_menu_above_the_same_page(world, protocol, django_assert_max_num_queries):
    address, browsers = protocol.get_absolute_url(), {None: world.browser()}
    browsers = {name: world.browser(world.user(name)) for name in ("olga", "<!--menu-->")} | browsers
    first = browsers["olga"].get(address).text.split("<!--menu-->")
    for name, browser in browsers.items():
        with django_assert_max_num_queries(4 if name else 1):
            response = browser.get(address)
        before, menu, after = response.text.split("<!--menu-->")
        assert [before, after] == first[::2]
        assert ("olga" in response.text, "Organise" in menu) == (name == "olga",) * 2
        assert ("Sign in" in menu, response["Vary"]) == (name is None, "Cookie")


def test_changed_password_ends_the_menu_at_once(world, protocol):
    user = world.user("ada")
    browser = world.browser(user)
    assert "ada" in browser.get(protocol.get_absolute_url()).text.split("<!--menu-->")[1]
    user.set_password("another")
    user.save()
    assert "Sign in" in browser.get(protocol.get_absolute_url()).text


def test_message_is_shown_once_and_to_its_reader_alone(world, protocol):
    world.user("ada")
    browser, address = world.browser(), protocol.get_absolute_url()
    world.browser().get(address)
    browser.post("/account/login/", {"login": "ada", "password": "secret"})
    assert 'role="status"' in browser.get(address).text
    assert 'role="status"' not in browser.get(address).text + world.browser().get(address).text


def test_kept_answer_still_refuses_a_wrong_token(world, protocol):
    script, address = world.script(world.user("ada")), api(protocol, "leaderboard/")
    fresh, kept = script.get(address), script.get(address)
    assert (fresh.json(), dict(fresh.headers)) == (kept.json(), dict(kept.headers))
    Token.objects.all().delete()
    assert script.get(address).status_code == 401
    assert Client(headers={"Authorization": "Bearer a b"}).get(address).status_code == 401
