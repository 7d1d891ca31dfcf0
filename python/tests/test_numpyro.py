import pickle

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as nd
import pytest
from families import FAMILIES, REGRESSIONS, parameters, regression
from jax.flatten_util import ravel_pytree
from numpy.testing import assert_allclose
from numpyro.contrib.control_flow import scan
from numpyro.infer import MCMC, NUTS, Predictive
from numpyro.infer.util import log_density

from ogive import dist

X = np.random.default_rng(0).normal(size=(200, 2))
Y = dist.NegBinomial2Log.glm(X, 1, [0.5, -0.3], 4).distribution().sample(seed=0)
POINT = {"alpha": 0.9, "beta": np.array([0.4, -0.2]), "phi": 3.0}


def ours(y=None, as_factor=False):
    alpha = numpyro.sample("alpha", dist.StudentT(3, 0, 2.5))
    with numpyro.plate("columns", 2):
        beta = numpyro.sample("beta", dist.Normal(0, 1))
    model = dist.NegBinomial2Log.glm(X, alpha, beta, numpyro.sample("phi", dist.Gamma(2, 0.1)))
    if as_factor:
        return numpyro.factor("y", model.log_likelihood(y))
    with numpyro.plate("rows", len(X)):
        numpyro.sample("y", model, obs=y)


def theirs(y):
    alpha = numpyro.sample("alpha", nd.StudentT(3, 0, 2.5))
    beta = numpyro.sample("beta", nd.Normal(0, 1).expand([2]))
    numpyro.sample("y", nd.NegativeBinomial2(jnp.exp(alpha + X @ beta), numpyro.sample("phi", nd.Gamma(2, 0.1))), obs=y)


@pytest.mark.parametrize("as_factor", [False, True])
def test_a_model_has_the_density_of_numpyros_own(as_factor):
    def with_gradient(model, *args):
        return jax.jit(jax.value_and_grad(lambda point: log_density(model, args, {}, point)[0]))(POINT)

    with jax.enable_x64():
        results = [ravel_pytree(each)[0] for each in (with_gradient(ours, Y, as_factor), with_gradient(theirs, Y))]
    # JAX's log beta function, which NumPyro's mass uses, limits the agreement.
    assert_allclose(*results, rtol=1e-5)


def test_nuts_and_predictions():
    chain = MCMC(NUTS(ours), num_warmup=150, num_samples=150, progress_bar=False)
    chain.run(jax.random.key(0), Y)
    draws = chain.get_samples()
    assert_allclose([draws["alpha"].mean(), *draws["beta"].mean(0)], [1, 0.5, -0.3], atol=0.15)
    predicted = Predictive(ours, draws, parallel=True)(jax.random.key(1))["y"]
    assert predicted.shape == (150, 200) and predicted.mean() == pytest.approx(Y.mean(), rel=0.05)


@pytest.mark.parametrize(("family", "is_regression"), [(f, False) for f in FAMILIES] + [(f, True) for f in REGRESSIONS])
def test_keeps_the_contract_of_a_distribution(family, is_regression):
    with numpyro.handlers.seed(rng_seed=0):
        law = family.glm(**regression(family)) if is_regression else family(**parameters(family))
        draws = np.asarray(numpyro.sample("y", law, sample_shape=(3,)))
    assert isinstance(law, nd.Distribution) and draws.shape == law.shape((3,))
    assert law.log_prob(draws).shape == np.shape(law.support(draws)) == (3, *law.batch_shape)
    assert np.all(law.support(draws)) and law.has_rsample != law.is_discrete
    assert all(np.all(own(law.get_args()[name])) for name, own in law.arg_constraints.items())
    for copy in jax.tree.map(np.array, law), pickle.loads(pickle.dumps(law)):
        assert_allclose(copy.log_prob(draws), law.log_prob(draws))


def test_takes_the_arguments_of_both_libraries():
    key = jax.random.key(0)

    def slopes(draw):
        return jax.grad(lambda mu: draw(dist.Normal(mu, 1)).sum())(0.0)

    assert slopes(lambda law: law.sample(key, (3,))) == slopes(lambda law: law.rsample(3, seed=key)) == 3
    assert slopes(lambda law: law.sample(3, seed=key)) == 0
    law = dist.Uniform(jnp.zeros(2), 2).to_event(1)
    assert jax.jit(lambda law: law.log_prob(nd.biject_to(law.support)(jnp.array([-9.0, 9]))))(law) == np.float32(
        -np.log(4)
    )


def test_a_scan_has_the_density_of_numpyros_own():
    # All axes have one length, so that any two would broadcast if they were mixed up.
    x, ys = X[:9, 0].reshape(3, 3), jnp.arange(9.0).reshape(3, 3)

    def model(laws, regression):
        def step(last, y):
            scale = 1 + last.sum()
            numpyro.sample("ranks differ", laws.Normal(last, scale), obs=y)
            numpyro.sample("event", laws.Normal(last, scale).to_event(1), obs=y)
            numpyro.sample("regression", regression(last, scale), obs=y)
            with numpyro.plate("outer", 3, dim=-2):
                numpyro.sample("expanded", laws.Normal(scale, 2), obs=y[:, None])
                numpyro.sample("expanded regression", regression(last, scale), obs=x + y)
            return last + y, None

        scan(step, jnp.zeros(3), ys)

    def total(*args):
        return jax.jit(lambda: log_density(model, args, {}, {})[0])()

    expected = total(nd, lambda beta, sigma: nd.Normal(0.5 + x @ beta, sigma))
    assert_allclose(total(dist, lambda beta, sigma: dist.Normal.glm(x, 0.5, beta, sigma)), expected, rtol=1e-5)


def test_a_regression_that_leaves_vmap_keeps_the_meaning_of_its_axes():
    # All axes have one length, so a batch of vectors could pass for the coefficients of several responses.
    x, y, betas = X[:9, 0].reshape(3, 3), jnp.arange(3.0), jnp.asarray(X[:27, 1].reshape(3, 3, 3))

    def make(beta):
        return dist.Normal.glm(x, 0.5, beta, 2.0)

    for law, beta in [(jax.vmap(make)(betas[0]), betas[0]), (jax.vmap(jax.vmap(make))(betas), betas)]:
        expected = nd.Normal(0.5 + beta @ x.T, 2)
        assert_allclose(law.mean, expected.mean, rtol=1e-5)
        assert_allclose(law.log_prob(y), expected.log_prob(y), rtol=1e-5)
        assert_allclose(law.log_likelihood(y, axis=-1), expected.log_prob(y).sum(-1), rtol=1e-5)


def test_a_distribution_crosses_transformations():
    mu, sigma = jnp.zeros((2, 2)), jnp.array([1.0, 2.0])
    assert_allclose(*(jax.vmap(own.Normal)(mu, sigma).log_prob(1.0) for own in (dist, nd)), rtol=1e-6)
    with jax.enable_x64():
        assert dist.Normal(mu[0, :1], 0.1).log_prob(jnp.ones(1)).item() == pytest.approx(
            dist.Normal(0, 0.1).log_prob(1), 1e-14
        )
    divergence = jax.jit(lambda p, q: nd.kl_divergence(p, q))(dist.Normal(sigma, [1.0, 2.0]), dist.Normal(mu[0], 1))
    assert_allclose(divergence, nd.kl_divergence(nd.Normal(sigma, sigma), nd.Normal()), rtol=1e-6)
