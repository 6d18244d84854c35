"""What a release documented keeps working. Each `surface.json` is that release's `surface()`.

A later release may add names, members, options, keys and arguments that have a default.
"""

import contextlib
import inspect
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from typer.main import get_command

import setrules
from setrules.cli.main import app, main

RELEASES = sorted(Path(__file__).parent.glob("release_*"))
# CHANGELOG.md gives the step to upgrade for each.
NEW_DEFAULTS = {"* break_ties=False": "* break_ties=None"}
TRIAGE = "--rule triage --max-answer-error 0.25 --max-list-error 0.5 --max-size 2"
COMMANDS = {
    "compare": "compare p.csv --rules ha,pe,cr,aps,raps,u65 --coverage 0.9 --json",
    "fit": "fit p.csv --rule raps --coverage 0.9 --out rule.json --json",
    "fit limits": "fit p.csv --rule limits --max-error 0.1 --out rule.json --json",
    "rank": "rank scores.csv --json",
    "compare by": "compare keys.csv --rules ha,lac --coverage 0.8 --group patient --by site "
    "--recalibrate temperature --json",
    "compare models": "compare p.csv q.csv --rules ha,lac --coverage 0.9 --json",
    "fit by": "fit keys.csv --rule lac --coverage 0.8 --group patient --by site "
    "--recalibrate temperature --out by.json --json",
    "fit triage": f"fit unknown.csv {TRIAGE} --unknown-label other --out triage.json --json",
    "check limits": "check rule.json p.csv --json",
    "check by": "check by.json keys.csv --group patient --by site --json",
    "check triage": "check triage.json unknown.csv --json",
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
    p = rng.dirichlet([0.5] * 3, 600)
    labels = rng.multinomial(1, p).argmax(axis=1)
    write_files(p, labels)
    for name, command in COMMANDS.items():
        found[f"{name} keys"] = sorted(keys(printed(command)))
    return found | fitted_surface(p, labels)


def write_files(p, labels):
    table = pd.DataFrame(p).assign(label=labels)
    table.to_csv("p.csv", index=False)
    pd.DataFrame(0.9 * p + 0.1 / 3).assign(label=labels).to_csv("q.csv", index=False)
    patients = table.index // 2
    sites = np.where(patients % 2, "north", "south")
    table.assign(patient=patients, site=sites).to_csv("keys.csv", index=False)
    some_unknown = np.where(table.index % 50, labels.astype(str), "other")
    table.assign(label=some_unknown).to_csv("unknown.csv", index=False)
    Path("scores.csv").write_text("dataset,a,b,c\nx,.1,.2,.3\ny,.2,.1,.4\nz,.1,.3,.5\n")


def fitted_surface(p, labels):
    """The attributes and keys that only a fitted object has."""
    X = p[:, :2]
    triage = setrules.load_rule("triage.json")
    rule = setrules.fit_rule(p, labels, "lac", coverage=0.9)
    found = {
        "triage parameters": sorted(triage.parameters),
        "triage expected": sorted(keys(triage.expected)),
        "rule expected": sorted(keys(rule.expected)),
        "rule check": sorted(keys(rule.check(p, labels, curves=True))),
    }
    estimators = [
        setrules.SetClassifier(GaussianNB()),
        setrules.LimitClassifier(GaussianNB(), error=0.3),
        setrules.ParzenClassifier(0.3, 0.5, sigmas=[0.5], cv=2, integration_points=500),
    ]
    for estimator in estimators:
        public = [name for name in vars(estimator.fit(X, labels)) if not name.startswith("_")]
        found[f"{type(estimator).__name__} attributes"] = sorted(public)
    curve = setrules.curve(p, labels)
    found["Curve attributes"] = [name for name in vars(curve) if not name.startswith("_")]
    return found


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("surface")):
        return surface()


def with_new_defaults(entries):
    return {NEW_DEFAULTS.get(entry, entry) for entry in entries}


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_names_arguments_options_and_json_keys_stay(release, today):
    for name, entries in json.loads((release / "surface.json").read_text()).items():
        released = with_new_defaults(entries)
        present = with_new_defaults(today[name])
        assert released <= present, name
        if name[0].islower() and " " not in name and name != "names":
            assert all("=" in new for new in present - released), name
