import pytest

from tests.evaluation.contests.moods import Moods


@pytest.fixture
def moods(world):
    return Moods(world)
