from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from setrules.cli.main import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def setrules(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder. Text is split into words; a path is one argument."""
    monkeypatch.chdir(tmp_path)

    def run(*parts):
        args = [a for part in parts for a in (part.split() if isinstance(part, str) else [part])]
        with pytest.raises(SystemExit) as exit_:
            main([str(arg) for arg in args])
        return Outcome(exit_.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def cases():
    return Path(__file__).parents[1] / "user_files" / "cases"


@pytest.fixture
def posteriors(tmp_path):
    """A function that writes true posteriors, with ids and labels, and returns them."""

    def write(name="p.csv", n=400, classes=("owl", "cat", "ant"), seed=0):
        rng = np.random.default_rng(seed)
        p = rng.dirichlet(np.full(len(classes), 0.5), n)
        frame = pd.DataFrame(p, columns=list(classes))
        frame["label"] = np.array(classes)[rng.multinomial(1, p).argmax(axis=1)]
        frame.insert(0, "id", [f"{seed}{row:04}" for row in range(n)])
        frame.to_csv(tmp_path / name, index=False)
        return frame

    return write
