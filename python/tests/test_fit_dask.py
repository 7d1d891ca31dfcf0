"""Fits of Dask arrays: in this process, and on a cluster of two others."""

import os

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from fits import assert_same, simulate
from numpy.testing import assert_allclose
from scipy import sparse

import ogive

pytestmark = pytest.mark.filterwarnings("ignore::ogive.ConvergenceWarning")

FAMILY = "neg_binomial_2_log"
DATA = simulate(FAMILY, 120, 7)
# Two responses, which are a whole chunk of them, are invalid.
DATA["y"][5, 2:4] = -1
Y, X, OFFSET = DATA["y"], DATA["x"], np.linspace(0, 1, 120)
CHUNKS = {"rows": (50, 7), "responses": (120, 2), "both": (50, 2)}

# An idle worker takes about half of this. Dask spills, pauses and then ends one that nears it.
LIMIT = 300e6


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with (
        dask.config.set({"distributed.worker.profile.enabled": False}),
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=LIMIT, **options) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2, timeout=120)
        yield client


@pytest.mark.parametrize("chunks", CHUNKS)
def test_the_answer_is_that_in_memory(chunks, client):
    y, x, reports = da.from_array(Y, CHUNKS[chunks]), da.from_array(X, (CHUNKS[chunks][0], 3)), []
    fit = ogive.fit(FAMILY, y, x, OFFSET, sandwich=True, progress=reports.append)
    assert_same(fit, ogive.fit(FAMILY, Y, X, OFFSET, sandwich=True))
    assert reports[-1].finished == 7
    with dask.config.set(scheduler="synchronous"):
        assert_same(ogive.fit(FAMILY, y, x, OFFSET, sandwich=True), fit, 0)


@pytest.mark.parametrize("family", ["binomial_logit", "ordered_logistic", "categorical_logit"])
def test_other_families(family):
    data = simulate(family, 120) | {"weights": np.arange(120) % 3}
    if family == "categorical_logit":
        data["offset"] = X / 10
    # So some chunks lack a class.
    data = {name: array[data["y"].argsort()] for name, array in data.items()}
    lazy = {name: da.from_array(array, (40, 2)[: array.ndim]) for name, array in data.items()}
    assert_same(ogive.fit(family, **lazy), ogive.fit(family, **data))


def test_chunks_that_differ_or_are_empty_or_are_not_dasks():
    phi, frame = np.arange(1.0, 8), pd.DataFrame(X)
    wanted = ogive.fit(FAMILY, Y, frame, OFFSET, phi=phi)
    for y, x, offset, own in [
        (da.from_array(Y, (70, 4)), da.from_array(X, (25, 2)), da.from_array(OFFSET, 7), da.from_array(phi, 3)),
        (da.from_array(Y, ((0, 119, 0, 1, 0), (0, 1, 6))), da.from_array(X, ((60, 0, 60), 3)), OFFSET, phi),
        (Y, da.from_array(X, 60), OFFSET.tolist(), phi),
        (da.from_array(Y, (60, 4)).map_blocks(sparse.csr_array, meta=Y), frame, OFFSET, phi),
        (Y, X, OFFSET, da.from_array(phi, 3)),
    ]:
        fit = ogive.fit(FAMILY, y, x, offset, phi=own, names=["0", "1", "2"])
        assert_same(fit, wanted)
        assert fit.phi.tolist() == phi.tolist()
    assert_same(ogive.fit(FAMILY, da.from_array(Y[:, 0], 60), None, phi=2), ogive.fit(FAMILY, Y[:, 0], None, phi=2))


def test_bad_input():
    y, x = da.from_array(Y, (60, 1)), da.from_array(X, 60)
    for family, arrays, message in [
        (FAMILY, (y, x[x[:, 0] > 0]), "chunks of x have unknown sizes"),
        (FAMILY, (y[1:], x), "x has 120 rows"),
        (FAMILY, (y[:0], x[:0]), "0 rows"),
        (FAMILY, (y[:, :0], x), "0 responses"),
        (FAMILY, (y, x.astype(str)), "x holds <U"),
        (FAMILY, (y, da.concatenate([x, da.ones((120, 1))], 1)), "column 3 of x is all ones"),
        (FAMILY, (y.rechunk((120, 2)) - 1000, X), r"y\[0, 0\] is -"),
        ("ordered_logistic", (y, x), "takes one response"),
    ]:
        with pytest.raises(ValueError, match=message):
            ogive.fit(family, *arrays)


def test_errors_keep_their_message(client):
    def unreadable(block):
        raise OSError("the disk is gone")

    x = X.copy()
    x[63, 1] = np.nan
    with pytest.raises(ValueError, match=r"in the chunk that starts at row 60: x\[3, 1\] is NaN"):
        ogive.fit(FAMILY, Y[:, 0], da.from_array(x, 60))
    with pytest.raises(OSError, match="the disk is gone"):
        ogive.fit(FAMILY, Y, da.from_array(X, 60).map_blocks(unreadable, meta=X))


def test_data_larger_than_a_workers_memory(client):
    def usage(dask_worker):
        spilled = dask_worker.data.cumulative_metrics.get(("disk-write", "bytes"), 0)
        return np.array([os.getpid(), dask_worker.transfer_outgoing_bytes_total, spilled])

    def column(stream):
        def read(block_id=None):
            return np.random.default_rng([stream, *block_id]).random(2**19).round()

        return da.map_blocks(read, chunks=((2**19,) * 75,), meta=OFFSET)

    before, (y, x, offset) = client.run(usage), map(column, range(3))
    fit = ogive.fit("normal", y, x, offset, sigma=1, progress=False)
    assert y.nbytes + x.nbytes + offset.nbytes > 3 * LIMIT
    for worker, after in client.run(usage).items():
        restarted, sent, spilled = after - before[worker]
        assert not restarted and not spilled and sent < y.blocks[0].nbytes
    means = [((y - offset) * group).sum() / group.sum() for group in (1 - x, x)]
    assert_allclose(fit.predict([0, 1], 0).mean, dask.compute(*means, scheduler="synchronous"), atol=1e-12)


@pytest.mark.parametrize("chunks", ["rows", "responses"])
def test_a_worker_dies_midway(chunks, client, tmp_path):
    armed, tester = tmp_path / "armed", os.getpid()

    def read(block, block_id=None):
        """The worker that is first to read a later chunk, once the trap is armed, ends at once."""
        if any(block_id) and os.getpid() != tester:
            try:
                armed.rename(tmp_path / "sprung")
            except FileNotFoundError:
                return block
            os._exit(1)
        return block

    def arm(progress):
        if progress.passes == 3:
            armed.touch()

    y = da.from_array(Y, CHUNKS[chunks]).map_blocks(read, meta=Y)
    wanted = ogive.fit(FAMILY, y, X, OFFSET)
    if chunks == "responses":
        armed.touch()
    assert_same(ogive.fit(FAMILY, y, X, OFFSET, progress=arm), wanted, 0)
    assert (tmp_path / "sprung").exists()
    assert_same(wanted, ogive.fit(FAMILY, Y, X, OFFSET))
