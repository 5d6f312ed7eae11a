import pytest

from tests.evaluation.challenges.ages import Ages


@pytest.fixture
def ages(world):
    return Ages(world)
