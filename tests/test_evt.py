import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from regvar import RegvarError
from regvar.evt import LogisticPrior, hill, independence_test, rank_transform


def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("delta", [0.05, 0.5, 0.9, 1.0])
def test_margins_are_unit_frechet_and_the_sup_norm_has_its_exact_law(delta):
    prior = LogisticPrior(50, delta)
    sample = prior.sample(20_000, rng())
    assert stats.kstest(sample[:, 7], stats.invweibull(1).cdf).pvalue > 0.01
    assert stats.kstest(sample.max(axis=1), stats.invweibull(1, scale=50**delta).cdf).pvalue > 0.01
    assert stats.kstest(sample.max(axis=1), prior.norm_cdf).pvalue > 0.01


@given(st.floats(0.1, 1), st.lists(st.floats(0.3, 20), min_size=2, max_size=4))
def test_the_joint_law_is_the_logistic_one(delta, corner):
    sample = LogisticPrior(len(corner), delta).sample(40_000, rng())
    exact = np.exp(-(np.sum(np.array(corner) ** (-1 / delta)) ** delta))
    assert (sample <= corner).all(axis=1).mean() == pytest.approx(exact, abs=0.01)


@given(st.floats(0.001, 0.999))
def test_the_norm_quantile_inverts_its_cdf(p):
    assert LogisticPrior().norm_cdf(LogisticPrior().norm_quantile(p)) == pytest.approx(p)


@pytest.mark.parametrize("delta", [0, 1.5, float("nan")])
def test_an_impossible_prior_is_refused(delta):
    with pytest.raises(RegvarError, match="0 < δ ≤ 1"):
        LogisticPrior(2, delta)


@pytest.mark.parametrize("alpha", [0.5, 1, 4])
def test_hill_recovers_a_pareto_index(alpha):
    assert hill(1 + rng().pareto(alpha, 20_000)) == pytest.approx(alpha, rel=0.05)


def test_hill_needs_a_tail():
    with pytest.raises(RegvarError, match="at least 2"):
        hill([1, 2, 3])


def test_the_rank_transform_follows_the_papers_formula():
    x = np.array([[10, 3], [30, 1], [20, 1]])
    assert rank_transform(x) == pytest.approx(np.array([[4 / 3, 4], [4, 2], [2, 2]]))
    assert rank_transform([[99, 0]], reference=x) == pytest.approx(np.array([[4, 1]]))


def test_the_independence_test_tells_dependent_angles_from_independent_ones():
    random = rng()
    radius, angle = 1 + random.pareto(1, 800), random.uniform(0, 1, 800)
    free = radius[:, None] * np.column_stack([np.ones(800), angle])
    tied = radius[:, None] * np.column_stack([np.ones(800), 1 / np.log1p(radius + 1)])
    assert independence_test(free)[1] > 0.05
    statistic, p = independence_test(tied)
    assert statistic > 0.9 and p < 0.01
