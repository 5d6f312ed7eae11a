import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from facebench.methods.networks.ridge import PENALTIES, ridge
from facebench.methods.regressors import standardised


@pytest.mark.parametrize("features", [8, 39, 40, 200])
@pytest.mark.parametrize("outputs", [1, 3])
def test_ridge_gives_what_scikit_learn_does(features, outputs):
    rng = np.random.default_rng(features)
    causes = rng.normal(size=(50, 4))
    rows = causes @ rng.normal(size=(4, features)) + rng.normal(size=(50, features))
    # A dead channel, and an image that is there twice.
    rows[:, 0], rows[1] = 0, rows[0]
    targets = 3 + causes[:40, :outputs] + rng.normal(size=(40, outputs))
    train, test = standardised(rows[:40], rows[40:])
    theirs = RidgeCV(PENALTIES).fit(train, targets)
    assert PENALTIES[0] < theirs.alpha_ < PENALTIES[-1]
    assert ridge(train, targets, test) == pytest.approx(theirs.predict(test).reshape(10, outputs))


def test_features_that_never_vary_give_the_mean():
    assert ridge(np.zeros((4, 9)), np.arange(4.0)[:, None], np.zeros((1, 9))).tolist() == [[1.5]]
