from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from cases import ALL, REVERSE_ONLY, SECOND_ORDER
from jax.test_util import check_grads
from numpy.testing import assert_allclose, assert_array_equal
from test_process import python

from ogive import dist, special, stats


@pytest.fixture(autouse=True)
def x64():
    with jax.enable_x64():
        yield


def assert_close(ours, theirs, rtol=1e-10):
    jax.tree.map(lambda a, b: assert_allclose(a, b, rtol, rtol, strict=True), ours, theirs)


@pytest.mark.parametrize("name", ALL)
def test_derivatives(name):
    function, point = ALL[name]
    order, modes = 1 if name in REVERSE_ONLY else 2, ["fwd", "rev"] if name in SECOND_ORDER else ["rev"]
    assert_close(jax.jit(function)(*point), function(*point))
    check_grads(function, point, order, modes)


# Batches are made natively, and PyTorch's tests have every case. These are the forms that JAX's rules tell apart.
@pytest.mark.parametrize("name", ["log_prob", "total", "regression", "terms of rows", "draws", "topk"])
def test_vmap_is_a_loop(name):
    function, point = ALL[name]
    everything = tuple(range(len(point)))
    *others, last = point
    batch, axes = np.stack([last, last * 1.01], -1), (*[None] * len(others), -1)

    def results(mapped):
        def loss(*args):
            return jnp.sin(function(*args)).sum()

        inside = mapped(jax.value_and_grad(loss, everything))(*others, batch)
        outside = jax.grad(lambda *args: mapped(loss)(*args).sum(), everything)(*others, batch)
        return inside, outside, None if name in REVERSE_ONLY else mapped(jax.hessian(loss))(*others, batch)

    def scanned(each):
        return lambda *args: jax.lax.map(lambda last: each(*args[:-1], last), jnp.moveaxis(args[-1], -1, 0))

    assert_close(*jax.jit(lambda: (results(lambda each: jax.vmap(each, axes)), results(scanned)))())


@pytest.mark.parametrize("method", ["log_prob", "log_likelihood"])
def test_all_ways_to_a_hessian_agree_with_jax_without_x64(method):
    def ours(point):
        return getattr(dist.Gamma(point[0], point[1:]), method)([0.5, 2.0]).sum() ** 2

    def theirs(point):
        return jax.scipy.stats.gamma.logpdf(jnp.array([0.5, 2.0]), point[0], scale=1 / point[1:]).sum() ** 2

    with jax.enable_x64(False):
        point, modes = jnp.array([2.5, 1.0, 3.0]), (jax.jacfwd, jax.jacrev)
        hessians = jax.jit(lambda point: [outer(inner(ours))(point) for outer in modes for inner in modes])(point)
        assert_close(hessians, [jax.jit(jax.hessian(theirs))(point)] * 4, 1e-4)


def test_a_total_and_its_gradients_take_one_call_with_no_python():
    function, point = SECOND_ORDER["regression"]
    lowered = jax.jit(jax.value_and_grad(function, (0, 1, 2))).lower(*point)
    assert lowered.as_text().count("custom_call") == lowered.as_text().count("custom_call @ogive") == 1
    assert "callback" not in lowered.as_text()


def test_counts_and_ranks_are_flat():
    for function in dist.Poisson(3.0).log_prob, dist.Poisson(3.0).log_likelihood, stats.rankdata:
        assert jax.grad(lambda y, function=function: function(y).sum())(jnp.array([1.0, 4.0])).tolist() == [0, 0]


def test_a_missing_derivative_is_an_error_before_the_program_runs():
    for function, message in [
        (jax.grad(jax.grad(jax.grad(special.lgamma))), "lgamma has no derivatives past the second"),
        (jax.hessian(lambda p: special.gammaincinv(2.0, p)), "gammaincinv has no second derivatives"),
        (jax.jacfwd(stats.median), "only first derivatives, in reverse mode"),
        (jax.grad(lambda p: stats.false_discovery_control(p[None]).sum()), "has no derivatives"),
    ]:
        with pytest.raises(NotImplementedError, match=message):
            jax.jit(function).lower(0.3)


def test_a_bad_value_is_an_error_unless_it_is_traced():
    def function(sigma):
        return dist.Normal(0, sigma).log_prob(1.0)

    sigma = jnp.array([1.0, -2.0])
    with pytest.raises(ValueError, match=r"normal_lpdf: sigma\[1\] is -2, but must be positive"):
        function(sigma)
    for traced in jax.jit(function), jax.vmap(function), lambda sigma: jax.vjp(function, sigma)[0]:
        assert np.isnan(traced(sigma)).tolist() == [False, True]
    with pytest.raises(ValueError, match="does not broadcast"):
        jax.jit(special.lbeta)(jnp.ones(2), jnp.ones(3))


def test_an_error_crosses_xla():
    with pytest.raises(jax.errors.JaxRuntimeError, match="there is no side middle"):
        jax.jit(lambda x: stats.searchsorted(x, x, "middle"))(jnp.ones(2)).block_until_ready()


@pytest.mark.parametrize("compiled", [lambda function: function, jax.jit])
@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.float16, jnp.float32, jnp.float64])
def test_a_python_float_takes_the_arrays_type(dtype, compiled):
    value = compiled(special.lbeta)(jnp.ones(2, dtype), 0.1)
    assert isinstance(value, jax.Array) and value.dtype == dtype
    assert_allclose(np.float64(value), np.log(10), 4 * float(jnp.finfo(dtype).eps))


def test_the_gradient_of_a_mean_does_not_overflow_in_f16():
    assert jax.grad(lambda mu: dist.Normal(mu, 1).log_likelihood(np.zeros(1000)) / 1000)(jnp.float16(200)) == -200


def test_integers_without_x64():
    with jax.enable_x64(False):
        value = jax.jit(lambda theta: dist.Binomial(100_000_000, theta).log_prob(99_999_997))(1 - 2**-24)
        assert value == pytest.approx(dist.Binomial(10**8, 1 - 2**-24).log_prob(99_999_997), rel=1e-5)
        results = jax.jit(
            lambda x: (stats.argsort(x), stats.mean(x), stats.sum(x), stats.sum(x > 1), special.erf(x[:0]))
        )
        expected = np.int32([1, 0]), np.float32(2), np.int32(4), np.int32(1), np.float32([])
        assert_close(results(jnp.array([3, 1])), expected)
        with pytest.raises(ValueError, match="an integer does not fit int32"):
            dist.Poisson(jnp.ones(1)).log_prob(2**40)


def test_seeds():
    def draws(seed):
        return dist.Gamma(jnp.ones(()), 1).sample(3, seed=seed)

    keys = jax.random.split(jax.random.key(0))
    assert_array_equal(jax.jit(jax.vmap(draws))(keys), [draws(key) for key in keys])
    assert_array_equal(draws(jax.random.PRNGKey(5)), draws(jax.random.key(5)))
    assert_array_equal([draws(2**40 + 1), jax.jit(draws)(2**40 + 1)], [dist.Gamma(1, 1).sample(3, seed=2**40 + 1)] * 2)
    assert len({*np.ravel([*map(draws, keys), draws(jax.random.key(0, impl="rbg"))])}) == 9
    assert isinstance(dist.Poisson(3.0).sample(seed=keys[0]), jax.Array)
    assert jax.grad(lambda mu: dist.Normal(mu, 1).sample(seed=1) + 2 * dist.Normal(mu, 1).rsample(seed=1))(0.0) == 2
    with pytest.raises(ValueError, match="needs a seed"):
        draws(None)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_other_devices_are_refused(platform):
    x = jnp.ones(2)
    with pytest.raises(ValueError, match=f"an array is on {platform}, but Ogive runs only on the CPU"):
        jax.jit(special.erf).trace(x).lower(lowering_platforms=(platform,))
    with mock.patch.object(type(x), "devices", lambda _: {mock.Mock(platform=platform)}):
        with pytest.raises(ValueError, match=f"an array is on {platform}"):
            special.erf(x)


def test_arrays_of_two_libraries_are_refused():
    import torch

    with pytest.raises(TypeError, match="both PyTorch and JAX"):
        special.lbeta(jnp.ones(1), torch.ones(1))


def test_shards_on_several_devices():
    source = """
import jax, ogive
jax.config.update("jax_num_cpu_devices", 2)
def total(mu, y):
    return jax.lax.psum(ogive.dist.Normal(mu, 1).log_likelihood(y) + ogive.dist.Normal(mu, 1).log_prob(y).sum(), "i")
mesh, y = jax.sharding.Mesh(jax.devices(), "i"), jax.numpy.arange(4.0)
sharded = jax.shard_map(total, mesh=mesh, in_specs=(jax.P(), jax.P("i")), out_specs=jax.P())
print(jax.jit(jax.grad(sharded))(0.5, y), jax.pmap(ogive.stats.sum)(y.reshape(2, 2)))
"""
    assert python(source) == "8.0 [1. 5.]\n"
