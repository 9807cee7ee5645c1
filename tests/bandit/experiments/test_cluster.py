"""A real Dask scheduler with worker processes, all started here on the loopback interface."""

import os
import signal
import sys
import time
from importlib import metadata

import pytest
from distributed import LocalCluster

import graphbandit as gb
from graphopt import InputWarning

SCENARIO = {"environment": {"kind": "needle", "actions": 4, "hub_reward": 0}, "graph": "star"}
SMALL = {"horizon": 10, "repeats": 2, "scenario": [SCENARIO], "policy": ["uniform"]}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("dask"),
        memory_limit=0,
    ) as started:
        yield started


def test_a_plug_in_travels_with_its_neighbour_as_last_edited(cluster, tmp_path, played):
    plugin, found = tmp_path / "mine.py", []
    plugin.write_text("import beside\ndef Mine(): return beside.Fixed()")
    experiment = SMALL | {"policy": ["Mine"]}
    for action in ("0", "0 + 1"):
        (tmp_path / "beside.py").write_text(
            "import graphbandit\nclass Fixed:\n def learn(*_): pass\n"
            f" def decide(*_): return graphbandit.Decision({action})"
        )
        options = {"plugins": [plugin], "scheduler": cluster.scheduler_address}
        found.append(gb.compare(experiment, tmp_path / "out", **options).summary[0]["regret_mean"])
        del sys.modules["beside"]
    assert found == pytest.approx([7, 1])


def test_a_worker_killed_in_mid_run_loses_nothing(cluster, tmp_path):
    workers = {nanny.pid for nanny in cluster.workers.values()}
    assert cluster.scheduler_address.startswith("tcp://127.0.0.1:")
    marker = tmp_path / "killed"

    class Mortal(gb.Greedy):
        """The first worker to be halfway through one of these runs is killed."""

        rounds = 0

        def decide(self, context, graph):
            self.rounds += 1
            if self.rounds == 20 and os.getpid() in workers and not marker.exists():
                marker.write_text(str(os.getpid()))
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
                time.sleep(60)
            return super().decide(context, graph)

    experiment = {
        "horizon": 40,
        "repeats": 6,
        "scenario": [{"environment": {"kind": "needle", "actions": 8}, "graph": "random"}],
        "policy": [
            {"kind": "thompson", "tune": {"noise": [0.1, 1]}},
            {"kind": Mortal, "max_repeats": 1},
        ],
    }
    remote = gb.compare(experiment, tmp_path / "remote", scheduler=cluster.scheduler_address)
    assert int(marker.read_text()) in workers
    assert not remote.failures
    assert len(remote.runs) == 7
    assert remote.runs == gb.compare(experiment, tmp_path / "local", jobs=1).runs


def test_a_worker_with_other_versions_does_no_run(cluster, tmp_path, played, monkeypatch):
    real = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: "0.1" if name == "scipy" else real(name))
    results = gb.compare(SMALL, tmp_path, scheduler=cluster.scheduler_address)
    assert {row["error"] for row in results.runs} == {
        f"its worker has scipy {real('scipy')}; install 0.1 there"
    }


def test_the_loss_of_every_worker_is_told_while_the_runs_wait(cluster, tmp_path, played):
    def remove_workers(done, total):
        if done == 1:
            cluster.scale(0)

    parent, experiment = os.getpid(), SMALL | {"repeats": 40}

    def slow(actions):
        time.sleep(0.1 if os.getpid() != parent else 0)
        return gb.Uniform(actions, seed=0)

    # The tests turn a warning into an error, which ends the wait.
    with pytest.raises(InputWarning, match=r"no workers, so \d+ runs wait"):
        gb.compare(
            experiment | {"policy": [slow]},
            tmp_path,
            scheduler=cluster.scheduler_address,
            progress=remove_workers,
        )
    assert 1 <= len(played) < 40
