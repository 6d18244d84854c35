import os
from pathlib import Path

import pytest


@pytest.mark.skipif("SETRULES_TEST_SLURM" not in os.environ, reason="opt-in: make test-slurm")
def test_a_real_slurm_gives_the_same_tables_as_a_local_run(fresh, base):
    # The cluster has only loopback, sees a private /etc/slurm, and ends with the command.
    namespaces = ["unshare", "--net", "--mount-proc", "--uts", "--pid", "--fork", "--kill-child"]
    cluster = ["bash", str(Path(__file__).with_name("one-node-slurm.sh"))]
    snakemake = fresh.command(
        *("tables", "--profile", str(fresh.root / "source/profiles/slurm")),
        *("--slurm-status-command", "squeue", "--slurm-no-account"),
        *("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"),
    )
    run = fresh.execute([*namespaces, *cluster, *snakemake])
    submitted = fresh.full_output().count("has been submitted with SLURM jobid")
    assert submitted == len({job for job in run.jobs if not job.startswith("fetch")}) > 20
    tables = fresh.tables()
    assert {"nauc.csv", "friedman.csv", "simulation.csv", "constraints.csv"} <= tables.keys()
    assert [name for name, content in tables.items() if content != base.tables()[name]] == []
