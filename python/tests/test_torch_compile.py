import numpy as np
import pytest
import torch
from cases import COUNTS
from test_process import python
from torch.testing import assert_close

from ogive import dist, special, stats


def model(y, x, beta, phi):
    prior = torch.distributions.Independent(dist.StudentT(3, torch.zeros_like(beta), 2.5), 1, validate_args=False)
    regression = dist.NegBinomial2Log.glm(x, 0.1, beta, phi)
    terms = regression.distribution().log_prob(y) + special.betainc(phi, 2, x[:, 0].sigmoid())
    return regression.log_likelihood(y) + prior.log_prob(beta) + stats.quantile(terms, 0.3), stats.topk(x, 2, 0)[1]


def data(rows, columns):
    x, beta = torch.randn(rows, columns), torch.randn(columns, requires_grad=True)
    return torch.randint(9, (rows,)), x, beta, torch.tensor(2.0, requires_grad=True)


def assert_same(compiled, function, args):
    results = []
    for each in compiled, function:
        total, *rest = each(*args)
        results.append((total, rest, torch.autograd.grad(total, [arg for arg in args if arg.requires_grad])))
    assert_close(*results)


def test_inductor():
    # Probing the processor and compiling headers would take most of a minute.
    options = {"cpp.vec_isa_ok": False, "cpp_cache_precompile_headers": False}
    assert_same(torch.compile(model, fullgraph=True, options=options), model, data(7, 3))


def test_one_graph_serves_every_size():
    compiled = torch.compile(lambda *args: model(*args), fullgraph=True, dynamic=True, backend="aot_eager")
    assert_same(compiled, model, data(7, 3))
    with torch.compiler.set_stance("fail_on_recompile"):
        for size in (20, 5), (4, 4):
            assert_same(compiled, model, data(*size))


def test_lengths_that_are_equal_by_chance_are_told_apart():
    def function(a, b):
        return special.lbeta(a, b).reshape(-1).cumsum(0)

    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    for rows, columns in (3, 3), (5, 2):
        a, b = torch.rand(rows, 1), torch.rand(columns)
        torch._dynamo.mark_dynamic(a, 0), torch._dynamo.mark_dynamic(b, 0)
        assert_close(compiled(a, b), function(a, b))


def test_the_first_call_of_a_process_may_be_compiled():
    source = """
import ogive, torch
f = torch.compile(lambda a: ogive.dist.Gamma(a, 2.0).mean + ogive.special.erf(a - 3), fullgraph=True, backend="eager")
print(f(torch.tensor(3.0)).item())
"""
    assert python(source) == "1.5\n"


def test_draws_constants_and_transformations():
    outside, counts = dist.Gamma(torch.tensor([2.0, 3.0]), [1.0, 2.0]), np.array(COUNTS)

    def function(a):
        draws = dist.Gamma(a, 1).rsample((2,)) + outside.expand((2, 2)).sample(seed=3)
        slopes = torch.vmap(torch.func.grad(lambda a: dist.Poisson(a).log_likelihood(counts)))(a)
        divergence = torch.distributions.kl_divergence(dist.Gamma(a, 1), outside)
        mean = stats.mean(a, 0, weights=[1.0, 2.0])
        return (draws + slopes + divergence + mean + stats.quantile(a, [0.1, 0.9])).sum(), draws

    def seeded(function):
        return lambda a: torch.manual_seed(0) and function(a)

    compiled, a = torch.compile(function, fullgraph=True, backend="aot_eager"), torch.ones(2, requires_grad=True)
    assert_same(seeded(compiled), seeded(function), [a])
    assert not compiled(a)[1].equal(compiled(a)[1])


def test_a_bad_value_is_an_error_when_compiled():
    compiled = torch.compile(lambda sigma: dist.Normal(0, sigma).log_prob(1), fullgraph=True, backend="aot_eager")
    with pytest.raises(ValueError, match="sigma is -1"):
        compiled(torch.tensor(-1.0))


def test_opcheck_passes_for_each_call_of_an_exported_model():
    class Model(torch.nn.Module):
        def forward(self, y, x, beta, phi):
            return dist.NegBinomial2Log.glm(x, phi, beta, phi).log_likelihood(y), stats.topk(special.erf(beta), 2)

    class Checker(torch.fx.Interpreter):
        def call_function(self, target, args, kwargs):
            if target is torch.ops.ogive.call.default:
                inputs = [each.detach().requires_grad_(each.requires_grad) for each in args[1]]
                results.append(torch.library.opcheck(target, (args[0], inputs)))
            return super().call_function(target, args, kwargs)

    args, results = data(7, 3), []
    exported = torch.export.export(Model(), args)
    assert_same(exported.module(), Model(), args)
    Checker(exported.graph_module).run(*args)
    assert [set(result.values()) for result in results] == [{"SUCCESS"}] * 3
