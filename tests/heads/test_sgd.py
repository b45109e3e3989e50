import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import SGDRegressor

from trustnet.heads.fused.sgd import AveragedSGD


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_scikit_learn_over_several_blocks(seed):
    rng = np.random.default_rng(seed)
    rows = sparse.random_array((90, 40), density=0.1, format="csr", rng=rng)
    targets, weights = rng.choice([-1.0, 1.0], 90), rng.random(90)
    ours = AveragedSGD(40, 0.3)
    theirs = SGDRegressor(penalty=None, learning_rate="constant", eta0=0.3, average=True, shuffle=False)
    for block in (slice(0, 25), slice(25, 90)):
        for model in (ours, theirs):
            model.partial_fit(rows[block], targets[block], weights[block])
    coefficients, intercept = ours.average()
    assert [*coefficients, intercept] == pytest.approx([*theirs.coef_, *theirs.intercept_])
