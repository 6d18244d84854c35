import importlib.metadata

from setrules.study.runner.fingerprint import PACKAGE, fingerprint
from setrules.study.runner.recipes import step_module

STEPS = {
    path.stem: step_module(f"{path.parts[-3]}.{path.stem}")
    for path in PACKAGE.glob("study/*/steps/[a-z]*.py")
}


def test_relative_and_nested_imports_are_followed_without_running_them(tmp_path, monkeypatch):
    modules = {
        "__init__": "raise RuntimeError",
        "rules/__init__": "from .near import x",
        "rules/near": "def f():\n try:\n  pass\n except OSError:\n  from .. import far",
        "far": "import sklearn.svm\nif TYPE_CHECKING:\n from . import types",
        "types": "import matplotlib",
        "unused": "",
    }
    for name, text in modules.items():
        path = tmp_path / f"own_package/{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.chdir(tmp_path)
    found = fingerprint("own_package.rules.phi")
    assert found["code"].keys() == {
        f"own_package{name}" for name in ("", ".rules", ".rules.near", ".far")
    }
    assert "matplotlib" not in found["libraries"]
    for library in ("scikit-learn", "scipy", "numpy"):
        assert found["libraries"][library] == importlib.metadata.version(library)


def test_no_step_depends_on_the_settings_module_or_on_snakemake(tmp_path, monkeypatch):
    """Otherwise a new setting or a Snakemake upgrade would rerun it."""
    monkeypatch.chdir(tmp_path)
    found = fingerprint(*STEPS.values())
    assert "setrules.base.storage" in found["code"]
    assert "setrules.study.settings" not in found["code"]
    assert "snakemake" not in found["libraries"]


def test_only_the_fetch_depends_on_network_libraries(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    online = [s for s, module in STEPS.items() if "certifi" in fingerprint(module)["libraries"]]
    assert online == ["fetch"]
