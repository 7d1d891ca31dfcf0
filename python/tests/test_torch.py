import numpy as np
import pytest
import torch
from cases import ALL, REVERSE_ONLY, SECOND_ORDER, TERMS_OF_ROWS, likelihood
from families import FAMILIES, REGRESSIONS
from torch.autograd import gradcheck, gradgradcheck
from torch.func import grad, hessian, jacfwd, jacrev, vmap
from torch.testing import assert_close

from ogive import _native, dist, special, stats

TWICE = SECOND_ORDER | TERMS_OF_ROWS


def tensors(point):
    return [torch.tensor(each, requires_grad=True) for each in point]


@pytest.mark.parametrize("name", ALL)
def test_derivatives(name):
    function, point = ALL[name]
    assert_close(function(*tensors(point)), torch.tensor(function(*point)))
    gradcheck(function, tensors(point), check_forward_ad=name in TWICE, check_batched_grad=True)
    if name in TWICE:
        gradgradcheck(function, tensors(point), check_fwd_over_rev=True, check_batched_grad=True, fast_mode=True)


def form(family, is_regression):
    """All that the package sees of a likelihood. The conformance suite has each formula's own derivatives."""
    op = _native.describe(family._density)
    return is_regression, op["kind"], *{(arg["discrete"], arg["row_axes"]): 0 for arg in op["args"]}


LIKELIHOODS = [(family, False) for family in FAMILIES] + [(family, True) for family in REGRESSIONS]


@pytest.mark.parametrize(("family", "is_regression"), list({form(*each): each for each in LIKELIHOODS[::-1]}.values()))
def test_every_form_of_likelihood_has_two_derivatives(family, is_regression):
    function, point = likelihood(family, "log_likelihood", is_regression)
    gradcheck(function, tensors(point), fast_mode=True)
    gradgradcheck(function, tensors(point), fast_mode=True)


@pytest.mark.parametrize("name", ["log_prob", "total", "cdf", "regression", "terms of rows"])
def test_all_ways_to_a_hessian_agree(name):
    function, point = TWICE[name]
    point, both = tuple(tensors(point)), (0, len(point) - 1)

    def loss(*args):
        return function(*args).sin().sum()

    whole = torch.autograd.functional.hessian(loss, point)
    expected = [[whole[row][column] for column in both] for row in both]
    for outer, inner in [(jacfwd, jacrev), (jacrev, jacrev), (jacrev, jacfwd), (jacfwd, jacfwd)][
        : 3 + (name in SECOND_ORDER)
    ]:
        assert_close(outer(inner(loss, both), both)(*point), expected)


@pytest.mark.parametrize("name", ALL)
def test_vmap_is_a_loop(name):
    function, point = ALL[name]
    point = tensors(point)
    everything = tuple(range(len(point)))
    for index in {0, len(point) - 1}:
        batch = torch.stack([point[index], point[index] * 1.01], -1)
        args, axes = [*point[:index], batch, *point[index + 1 :]], tuple(-1 if i == index else None for i in everything)
        examples = [[*point[:index], each, *point[index + 1 :]] for each in batch.unbind(-1)]
        batched, looped = vmap(function, axes)(*args), torch.stack([function(*each) for each in examples])
        assert_close(batched, looped)
        assert_close(*(torch.autograd.grad(each.sin().sum(), point, retain_graph=True) for each in (batched, looped)))
        gradients = grad(lambda *args: function(*args).sin().sum(), everything)
        looped = [torch.stack(each) for each in zip(*(gradients(*each) for each in examples), strict=True)]
        assert_close(vmap(gradients, axes)(*args), looped)


def test_nested_vmap():
    a, y = torch.rand(2, 3, dtype=torch.float64) + 1, torch.rand(4, 5, dtype=torch.float64)

    def total(a, y):
        return dist.Gamma(a, 2.0).log_likelihood(y)

    def outer(function):
        return vmap(vmap(vmap(function, (None, 0)), (0, None)), (0, None))(a, y)

    assert_close(outer(total), dist.Gamma(a[..., None, None], 2.0).log_likelihood(y, -1))
    assert_close(outer(hessian(total)), -5 * special.trigamma(a)[..., None].expand(2, 3, 4))


def test_a_total_and_its_gradients_take_one_pass(monkeypatch):
    calls, run = [], _native.run
    monkeypatch.setattr(_native, "run", lambda call, inputs: calls.append(call) or run(call, inputs))
    mu = torch.zeros(2, requires_grad=True)
    (2 * dist.Normal(mu, 1).log_likelihood([1.0, 3.0])).backward()
    vmap(lambda mu: dist.Normal(mu, 1).log_likelihood([1.0, 3.0]))(mu).sum().backward()
    assert mu.grad.tolist() == [6, 10] and len(calls) == 2


def test_counts_and_ranks_are_flat():
    y = torch.tensor([1.0, 4.0], requires_grad=True)
    for value in dist.Poisson(3.0).log_prob(y), dist.Poisson(3.0).log_likelihood(y), stats.rankdata(y):
        assert torch.autograd.grad(value.sum(), y)[0].tolist() == [0, 0]
    assert not stats.argmax(y).requires_grad


def test_a_missing_derivative_is_an_error():
    x = torch.tensor(0.3, dtype=torch.float64)
    for function, message in [
        (grad(grad(grad(special.lgamma))), "lgamma has no derivatives past the second"),
        (hessian(lambda p: special.gammaincinv(2.0, p)), "gammaincinv has no second derivatives"),
        (jacfwd(lambda x: REVERSE_ONLY["draws"][0](x, 1.0)), "only first derivatives, in reverse mode"),
        (grad(lambda p: stats.false_discovery_control(p[None]).sum()), "has no derivatives"),
        (grad(lambda q: stats.quantile(torch.arange(3.0), q)), "no derivative in q"),
        (jacfwd(lambda q: stats.percentile(torch.arange(3.0), q)), "no derivative in q"),
    ]:
        with pytest.raises(NotImplementedError, match=message):
            function(x)


@pytest.mark.parametrize(
    ("a", "b", "dtype"),
    [
        (torch.ones(1, dtype=torch.bfloat16), 0.1, torch.bfloat16),
        (torch.ones(1, dtype=torch.float16), [0.1], torch.float16),
        (torch.ones(1), np.array([3, 2])[::-1], torch.float32),
        (torch.ones(1), np.broadcast_to(0.1, 2), torch.float64),
        (torch.ones(1, dtype=torch.float64), [0.1], torch.float64),
        (torch.ones(1, dtype=torch.float64), 2**70, torch.float64),
        (torch.ones(1, dtype=torch.int8), 3, torch.float32),
        (torch.ones(1, dtype=torch.bool), 0.1, torch.float32),
    ],
)
def test_types(a, b, dtype):
    assert_close(special.lbeta(a, b), -torch.tensor(np.log(np.float64(b))).reshape(-1).to(dtype))


def test_bfloat16_has_gradients():
    x = torch.tensor([2.5, 7], dtype=torch.bfloat16, requires_grad=True)
    assert_close(torch.autograd.grad(special.lgamma(x).sum(), x)[0], torch.digamma(x))


def test_the_gradient_of_a_mean_does_not_overflow_in_f16():
    mu = torch.tensor(200, dtype=torch.float16, requires_grad=True)
    (dist.Normal(mu, 1).log_likelihood(torch.zeros(1000)) / 1000).backward()
    assert mu.grad == -200


def test_a_python_integer_stays_exact():
    value = dist.Binomial(100_000_000, torch.tensor(1 - 2**-24)).log_prob(99_999_997)
    assert value.item() == pytest.approx(dist.Binomial(10**8, 1 - 2**-24).log_prob(99_999_997), rel=1e-5)


def test_statistics_take_any_layout():
    x = torch.randn(4, 6).T[::2]
    assert_close(stats.topk(x, 2), tuple(x.topk(2)))
    assert_close(stats.quantile(x, torch.tensor([0.25, 0.5]), 0), x.quantile(torch.tensor([0.25, 0.5]), 0))
    assert stats.searchsorted(torch.tensor([1, 2, 3]), 2.5) == 2 and stats.sum(x[:0]) == 0


def test_errors():
    with pytest.raises(ValueError, match=r"normal_lpdf: sigma\[1\] is -2, but must be positive"):
        dist.Normal(0, torch.tensor([1.0, -2.0], requires_grad=True)).log_likelihood(0)
    with pytest.raises(ValueError, match="a tensor is on meta, but Ogive runs only on the CPU"):
        special.lbeta(torch.ones(1), torch.ones(1, device="meta"))
    with torch._subclasses.FakeTensorMode(), pytest.raises(ValueError, match="a tensor is on cuda"):
        special.lgamma(torch.empty(1, device="cuda"))
    with pytest.raises(ValueError, match="an option is not finite"):
        stats.quantile(torch.ones(1), np.nan)
    with pytest.raises(TypeError, match="must hold real numbers"):
        special.lgamma(torch.ones(1, dtype=torch.complex64))


def test_seeds():
    def draws(seed=None):
        return dist.Gamma(torch.tensor(2.0, dtype=torch.float64), 1).sample(3, seed=seed).tolist()

    torch.manual_seed(1)
    first, second, generator = draws(), draws(), torch.Generator().manual_seed(1)
    assert first != second and [draws(generator), draws(generator)] == [first, second]
    assert draws(2**63 + 5) == dist.Gamma(2, 1).sample(3, seed=2**63 + 5).tolist()
    assert dist.StdNormal().sample(seed=generator).dtype == torch.float32
    for randomness, distinct in ("same", 1), ("different", 4):
        assert (
            len(vmap(lambda a: dist.Gamma(a, 1).rsample(), randomness=randomness)(torch.ones(4)).unique()) == distinct
        )


def test_only_rsample_has_gradients():
    mu = torch.zeros(2, requires_grad=True)
    assert torch.autograd.grad(dist.Normal(mu, 1).rsample(5).sum(), mu)[0].tolist() == [5, 5]
    assert not dist.Normal(mu, 1).sample().requires_grad and not dist.PoissonLog(mu).rsample().requires_grad


def test_the_implicit_gradient_of_draws_is_that_of_the_mean():
    alpha = torch.tensor(2.5, requires_grad=True)
    dist.Gamma(alpha, 2.0).rsample(20_000, seed=0).mean().backward()
    assert alpha.grad.item() == pytest.approx(0.5, rel=0.02)
