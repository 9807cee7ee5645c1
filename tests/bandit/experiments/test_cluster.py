"""A real Dask scheduler with worker processes, all started here on the loopback interface."""

import os
import signal
import sys
import time

import pytest
from distributed import LocalCluster

import graphbandit as gb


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
    scenario = {"environment": {"kind": "needle", "actions": 4, "hub_reward": 0}, "graph": "star"}
    experiment = {"horizon": 10, "repeats": 2, "scenario": [scenario], "policy": ["Mine"]}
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
