import copy
import pickle

import numpy as np
import pytest
import torch
import torch.distributions as td
from families import FAMILIES, REGRESSIONS, parameters, regression
from torch.testing import assert_close

from ogive import dist


def with_tensors(make, values):
    return make(**{name: value if name == "dim" else torch.tensor(value) for name, value in values.items()})


LAWS = {family.__name__: with_tensors(family, parameters(family)) for family in FAMILIES if family._names}
LAWS |= {f"{family.__name__}.glm": with_tensors(family.glm, regression(family)) for family in REGRESSIONS}
LAWS["many responses"] = dist.PoissonLog.glm(torch.rand(2, 1, 5, 3), 0.5, torch.rand(6, 3, 4))


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_keeps_the_contract_of_a_distribution(law):
    assert isinstance(law, td.Distribution) and isinstance(law, dist.Distribution | dist.Regression)
    assert all(own.check(torch.as_tensor(getattr(law, name))).all() for name, own in law.arg_constraints.items())
    for each in law, law.expand((3, *law.batch_shape)), pickle.loads(pickle.dumps(law)), copy.deepcopy(law):
        draws = each.sample(sample_shape=torch.Size([4]))
        assert draws.shape == (4, *each.batch_shape, *each.event_shape)
        assert each.has_rsample == draws.is_floating_point() != each.support.is_discrete
        assert each.support.check(draws).shape == (4, *each.batch_shape) and each.support.check(draws).all()
        assert_close(each.log_prob(draws), law.log_prob(draws))
    assert_close(law.log_prob(draws[0]), law.log_prob(draws)[0])
    if law.has_rsample:
        inside = td.biject_to(law.support).inv(draws)
        assert law.log_prob(td.biject_to(law.support)(torch.randn_like(inside))).isfinite().all()


@pytest.mark.parametrize(
    ("law", "inside", "outside"),
    [
        (dist.Uniform(torch.tensor(-1.0), [3.0]), [-1, 3], [-1.1, 3.1]),
        (dist.Pareto(torch.tensor(2.0), 1), [2, 99], [1.9]),
        (dist.Binomial(5, torch.tensor(0.5)), [0, 5], [-1, 0.5, 6]),
        (dist.CategoricalLogit(torch.zeros(3)), [0, 2], [3]),
        (dist.OrderedLogistic(0.0, torch.arange(3.0)), [0, 3], [4]),
    ],
)
def test_supports_follow_the_parameters(law, inside, outside):
    assert law.support.check(torch.tensor(inside)).all() and not law.support.check(torch.tensor(outside)).any()


def test_stands_in_for_one_of_pytorch():
    alpha, beta = torch.rand(2, 4, 3, dtype=torch.float64).add(1).requires_grad_().unbind()
    y, mixing = torch.rand(5, 4, 3, dtype=torch.float64) + 1, td.Categorical(torch.ones(4, 3, dtype=torch.float64))

    def results(gamma):
        law = gamma(alpha, beta)
        independent, mixture = td.Independent(law, 1), td.MixtureSameFamily(mixing, law)
        transformed = td.TransformedDistribution(law, [td.ExpTransform(), td.AffineTransform(y * 0, 1.0)])
        values = [independent.log_prob(y), independent.entropy(), law.stddev, law.mode, law.perplexity()]
        values += [mixture.log_prob(y[..., 0]), mixture.mean, mixture.variance, transformed.log_prob(y)]
        values += [td.kl_divergence(independent, td.Independent(gamma(beta, alpha), 1))]
        values += [td.kl_divergence(law, gamma(2.0, 3.0))]
        shapes = [each.sample((2,)).shape for each in (independent.expand((6, 4)), mixture, transformed)]
        gradients = torch.autograd.grad(sum(value.sum() for value in values), (alpha, beta))
        return values, gradients, shapes, transformed.rsample().requires_grad

    assert isinstance(dist.Gamma(alpha, beta), dist.Gamma)
    assert_close(results(dist.Gamma), results(td.Gamma), rtol=1e-6, atol=1e-6)
    with pytest.raises(NotImplementedError, match="no divergence of Gamma from Normal"):
        td.kl_divergence(dist.Gamma(alpha, beta), dist.Normal(alpha, beta))


def test_without_tensors_it_stays_ours_alone():
    assert type(dist.Gamma(np.ones(2), 1)) is dist.Gamma


def test_lists_take_the_type_of_any_tensor_of_a_regression():
    assert dist.Normal.glm([[0.1]], 0, [0.1], torch.tensor(1, dtype=torch.float64)).mean.item() == 0.1 * 0.1


def test_a_number_for_a_vector_is_an_error():
    with pytest.raises(ValueError, match="alpha is a number"):
        _ = dist.Dirichlet(torch.tensor(1.0)).event_shape
