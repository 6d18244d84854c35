"""What a release documented keeps working. `release_1/surface.json` is its `surface()`."""

import contextlib
import inspect
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import setrules
from setrules.cli.main import app, main

RELEASED = Path(__file__).with_name("release_1") / "surface.json"
COMMANDS = {
    "compare": "compare p.csv --rules ha,pe,cr,aps,raps,u65 --coverage 0.9 --json",
    "fit": "fit p.csv --rule raps --coverage 0.9 --out rule.json --json",
    "fit limits": "fit p.csv --rule limits --max-error 0.1 --out rule.json --json",
    "rank": "rank scores.csv --json",
}


def arguments(function):
    """Each argument as text, with its place if it can be passed by position."""
    return [
        f"{'*' if p.kind is p.KEYWORD_ONLY else place} {p.name}"
        + ("" if p.default is p.empty else f"={p.default!r}")
        for place, p in enumerate(inspect.signature(function).parameters.values())
        if not p.name.startswith("_")
    ]


def keys(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, prefix)}
    if not isinstance(value, dict):
        return set()
    return {
        key for name, x in value.items() for key in (prefix + name, *keys(x, f"{prefix}{name}/"))
    }


def printed(command):
    with contextlib.redirect_stdout(io.StringIO()) as out, pytest.raises(SystemExit):
        main(command.split())
    return json.loads(out.getvalue())


def surface():
    found = {"names": setrules.__all__}
    for name in setrules.__all__:
        public = getattr(setrules, name)
        if inspect.isfunction(public) or name.endswith(("Classifier", "Display")):
            found[name] = arguments(public)
        if inspect.isclass(public) and not issubclass(public, Exception):
            members = [*dir(public), *getattr(public, "__dataclass_fields__", ())]
            found[f"{name} members"] = sorted({m for m in members if not m.startswith("_")})
            for member, method in inspect.getmembers(public, inspect.isroutine):
                is_method = callable(method) and not member.startswith("_")
                if is_method and method.__module__.startswith("setrules"):
                    found[f"{name}.{member}"] = arguments(method)
    for name, command in get_command(app).commands.items():
        found[f"{name} options"] = [opt for param in command.params for opt in param.opts]
    rng = np.random.default_rng(0)
    p = rng.dirichlet([0.5] * 3, 300)
    pd.DataFrame(p).assign(label=rng.multinomial(1, p).argmax(axis=1)).to_csv("p.csv", index=False)
    Path("scores.csv").write_text("dataset,a,b,c\nx,.1,.2,.3\ny,.2,.1,.4\nz,.1,.3,.5\n")
    for name, command in COMMANDS.items():
        found[f"{name} keys"] = sorted(keys(printed(command)))
    return found


def test_names_arguments_options_and_json_keys_stay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    today = surface()
    for name, released in json.loads(RELEASED.read_text()).items():
        assert set(released) <= set(today[name]), name
        if name[0].islower() and " " not in name and name != "names":
            assert all("=" in new for new in set(today[name]) - set(released)), name


def test_the_solver_is_still_where_it_was_documented():
    from setrules.constrained.problem import make_problem
    from setrules.constrained.solver import solve

    error, reject = np.array([[0, 1], [1, 0], [0, 0]]), np.array([[0, 0], [0, 0], [1, 1]])
    problem = make_problem(error + reject, {"error": (error, 0.15)})
    solution = solve(problem, masses=[[0.45, 0.05], [0.2, 0.3]])
    assert (solution.mu[0], solution.loss) == pytest.approx((1.5, 0.4))
    np.testing.assert_allclose(solution.probabilities, [[1, 0, 0], [0, 0.5, 0.5]], atol=1e-9)
    assert solution.gap < 1e-9
