import os
import subprocess
import sys
from pathlib import Path

import pytest

from setrules.cli import run


def modules_after(code):
    script = f"import sys\ntry:\n    {code}\nexcept SystemExit:\n    pass\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return done.stdout, {name.split(".")[0] for name in done.stdout.splitlines()[-1].split()}


def test_help_imports_nothing_heavy():
    out, modules = modules_after("from setrules.cli.main import main; main(['--help'])")
    assert all(f"  {command} " in out for command in ("compare", "fit", "predict", "rank", "run"))
    assert not modules & {"sklearn", "matplotlib", "pandas", "numpy", "snakemake"}


def test_the_library_needs_no_snakemake_and_its_arrays_no_scikit_learn():
    assert "snakemake" not in modules_after("from setrules import *")[1]
    modules = modules_after("from setrules import curve, fit_rule, fit_limits, compare_rules")[1]
    assert not modules & {"sklearn", "matplotlib", "pandas"}


def test_run_passes_on_every_argument_and_the_status(setrules, monkeypatch):
    received = []
    monkeypatch.setattr(run, "run_pipeline", lambda args: received.extend(args) or 7)
    assert setrules("run --help -n --config seed=1 -- all").status == 7
    assert received == ["--help", "-n", "--config", "seed=1", "--", "all"]


def test_version(setrules):
    assert setrules("--version").out.startswith("setrules 0.")


FIT = "fit p.csv --out good.json --rule"


@pytest.mark.parametrize(
    "command, cause",
    [
        ("compare missing.csv", "missing.csv"),
        ("compare p.csv --rules ha,[bold]x", "'[bold]x'"),
        ("compare p.csv --rules pe_star", "setrules run"),
        ("compare p.csv --rules ,", "at least one rule"),
        ("compare p.csv --label truth", "truth"),
        ("compare p.csv --coverage 90", "write 0.9"),
        ("compare p.csv --coverage high", "needs a number"),
        ("compare p.csv --per-class", "needs a coverage"),
        ("compare p.csv --mean-size 4", "from 1 to 3"),
        ("compare p.csv --replicates 0", "100 replicates"),
        ("compare p.csv --rules ha --parameter lam=1", "Unknown parameter"),
        ("compare p.csv --out good.json", "is a file"),
        (f"{FIT} ha", "exactly one of --threshold"),
        (f"{FIT} ha --threshold 0.1 --mean-size 2", "exactly one of --threshold"),
        (f"{FIT} ha --threshold nan", "must be a number"),
        (f"{FIT} ha --costs 1", "two or three"),
        (f"{FIT} ha --costs 1,1,2", "must cost more"),
        (f"{FIT} ha --coverage 0.999", "at least 999"),
        (f"{FIT} ha --coverage 0.9 --max-error 0.1", "--rule limits"),
        (f"{FIT} pe --coverage 0.9 --parameter lam", "NAME=VALUE"),
        (f"{FIT} knn --coverage 0.9", "setrules run"),
        (f"{FIT} limits", "--max-error"),
        (f"{FIT} limits --max-error 0.02 --max-mean-size 1.1", "nearest"),
        (f"{FIT} limits --max-class-error dog=0.1", "dog"),
        ("fit p.csv --rule ha --threshold 0.1 --out p.csv", "is an input"),
        ("fit p.csv --rule ha --threshold 0.1 --out .", "is a folder"),
        ("fit p.csv --rule ha --threshold 0.1 --out good.json/rule.json", "good.json is a file"),
        ("predict missing.json p.csv --out good.json --force", "missing.json"),
        ("predict p.csv p.csv --out good.json --force", "not a saved rule"),
        ("predict good.json p.csv", "format_version"),
        ("predict good.json p.csv --out good.json", "is an input"),
    ],
)
def test_bad_input_exits_with_2_names_the_cause_and_harms_no_file(
    setrules, posteriors, command, cause
):
    posteriors()
    Path("good.json").write_text('{"format": "setrules rule"}')
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = setrules(command)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_write_protected_output_is_kept(setrules, posteriors, monkeypatch):
    posteriors()
    Path("good.json").write_text("{}")
    # Modes do not bind root, who may run the tests.
    monkeypatch.setattr("os.access", lambda p, mode: (str(p), mode) != ("good.json", os.W_OK))
    outcome = setrules(f"{FIT} ha --threshold 0.1")
    assert (outcome.status, Path("good.json").read_text()) == (2, "{}")
    assert "good.json is write-protected" in outcome.err
