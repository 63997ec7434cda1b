import os
import signal

import pytest
from distributed import LocalCluster
from support import START, taste_ratings

from itemcf_db.model.executor import Executor


@pytest.mark.parametrize("kill", [False, True])
def test_a_cluster_builds_the_same_model(rec, sql, monkeypatch, kill):
    def model():
        return [
            sql(f"SELECT * FROM {name} ORDER BY 1")
            for name in ("similarity_lists", "weight_lists", "next_lists", "model")
        ]

    rec.load([(*row, START + number * 7919 % 3600) for number, row in enumerate(taste_ratings(300, 120))])
    rec.build(stored_neighbors=10)
    local, blocks, run_blocks = model(), Executor.blocks, Executor.map
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, **options) as cluster:
        victims = [cluster.workers[0].pid] * kill

        def map_and_kill(self, function, calls):
            for result in run_blocks(self, function, calls):
                if victims:
                    os.kill(victims.pop(), signal.SIGKILL)
                yield result

        monkeypatch.setattr(Executor, "blocks", lambda self, costs: blocks(self, costs, smallest=1))
        monkeypatch.setattr(Executor, "map", map_and_kill)
        rec.build(scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 30 and not victims
    assert model() == local
