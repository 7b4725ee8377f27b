import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from distributed import LocalCluster

import fewgram
from fewgram import progress
from fewgram.errors import FewgramError
from fewgram.ngram import budget, cluster
from fewgram.ngram.disk import DiskWorkspace
from tests.ngram import oracles

TEXT = ["w1"] * 300 + oracles.corpus(1200, words=900)


def saved(model, path):
    model.save(path)
    return path.read_bytes()


@pytest.fixture
def tiny_shards(monkeypatch):
    """Shards of a few hundred tokens, and windows smaller than an order."""
    monkeypatch.setattr(budget, "LEAST_SPARE_BYTES", 30_000)


@pytest.mark.usefixtures("tiny_shards")
@pytest.mark.parametrize(
    "options",
    [{"order": 1}, {"order": 5}, {"smoothing": "katz", "prune": [1, 1, 2]}, {"vocabulary_size": 100}],
)
def test_shards_give_the_same_file(options, tmp_path):
    sharded = fewgram.train(TEXT, memory="1M", temp=tmp_path, **options)
    assert isinstance(sharded.trie.space, DiskWorkspace)
    assert not list(tmp_path.iterdir())
    whole = fewgram.train(TEXT, **options)
    for name in ("a.fg", "a.arpa"):
        assert saved(sharded, tmp_path / name) == saved(whole, tmp_path / name)


@pytest.mark.usefixtures("tiny_shards")
def test_a_folder_that_cannot_hold_shards_is_named(tmp_path):
    with pytest.raises(FewgramError, match="nowhere: cannot hold temporary files"):
        fewgram.train(TEXT, memory="1M", temp=tmp_path / "nowhere")


def test_sizes_of_memory():
    sizes = [budget.memory_bytes(size) for size in ("2G", "1.5 gb", "500MiB", "64k")]
    assert sizes == [2 << 30, 3 << 29, 500 << 20, 64 << 10]


def test_a_share_of_memory_is_of_the_containers_limit(tmp_path, monkeypatch):
    (tmp_path / "unlimited").write_text("max\n")
    (tmp_path / "limited").write_text("1000000\n")
    monkeypatch.setattr(
        budget, "_CONTAINER_LIMITS", [tmp_path / name for name in ("unlimited", "limited", "no")]
    )
    assert (budget.memory_bytes("80%"), budget.memory_bytes(None)) == (800_000, 750_000)


@pytest.fixture
def scheduler():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True) as local:
        yield local


def test_a_cluster_that_loses_a_worker_gives_the_same_model(scheduler, tmp_path, monkeypatch):
    whole = fewgram.train(TEXT, 3)
    command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address, "--host", "127.0.0.1"]
    options = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", tmp_path]
    workers = [subprocess.Popen(command + options, stderr=subprocess.DEVNULL) for _ in range(2)]

    @contextmanager
    def kill_a_worker_while_counting(description, _total):
        yield lambda _amount: description == "Counting" and workers[0].kill()

    try:
        scheduler.wait_for_workers(2, timeout=600)
        monkeypatch.setattr(progress, "_display", kill_a_worker_while_counting)
        model = fewgram.train(TEXT, 3, scheduler=scheduler.scheduler_address)
        assert workers[0].wait(timeout=60) == -9
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
    assert all(map(np.array_equal, model.automaton, whole.automaton))


def test_a_cluster_without_workers_says_so(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.1)
    with pytest.raises(FewgramError, match="dask worker"):
        fewgram.train(TEXT, scheduler=scheduler.scheduler_address)
