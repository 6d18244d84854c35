import doctest
import pkgutil
import re
import sys
from pathlib import Path

import matplotlib as mpl
import pytest
from typer.main import get_command

import setrules as library
from setrules.cli.main import app
from setrules.rules.registry import built_in_rules

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
NUMBER = re.compile(r"\d+(?:\\?\.\d+)?")


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def blocks(name):
    return re.findall(r"^```(python|console)\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def assert_shows(output, shown):
    """Words must be equal. Libraries and processors move a last digit, and any past the tenth."""
    words = shown.replace("─", " ").split()
    pattern = r"[\s─]+".join(NUMBER.sub("(-?[0-9.]+)", re.escape(word)) for word in words)
    found = re.search(pattern, output)
    assert found, f"{shown}\nis not in\n{output}"
    for printed, documented in zip(found.groups(), NUMBER.findall(shown), strict=True):
        last_digit = 10.0 ** -len(documented.partition(".")[2]) if "." in documented else 0
        near = pytest.approx(float(documented), abs=2 * last_digit, rel=1e-10)
        assert float(printed.rstrip(".")) == near


@pytest.mark.filterwarnings("error::setrules.InputWarning")
@pytest.mark.parametrize(
    "name",
    [
        "tutorial.md",
        "triage.md",
        "checking.md",
        "api.md",
        "guarantees.md",
        "cli.md",
        "own-rules.md",
        "recalibration.md",
        "../README.md",
    ],
)
def test_the_examples_run_in_an_empty_folder_and_print_what_is_shown(setrules, name, monkeypatch):
    mpl.use("agg")
    examples, variables = blocks(name), {}
    assert examples
    if name == "cli.md":
        examples.insert(0, blocks("tutorial.md")[0])
    if name == "own-rules.md":
        Path("my_rules.py").write_text(examples[1][1])
        monkeypatch.syspath_prepend(".")
        monkeypatch.setitem(sys.modules, "my_rules", None)  # so that it is forgotten afterwards
        del sys.modules["my_rules"]
    for language, text in examples:
        if language == "python":
            exec(text, variables)
            continue
        for call in text.split("$ setrules ")[1:]:
            command, _, shown = call.partition("\n")
            outcome = setrules(command)
            assert outcome.status == ("A promise is broken" in shown), outcome.err
            for part in shown.split("...\n"):
                assert_shows(outcome.out, part)


@pytest.mark.parametrize("name", library.__all__)
def test_public_names_are_documented_and_their_examples_hold(name, tmp_path, monkeypatch):
    mpl.use("agg")
    monkeypatch.chdir(tmp_path)
    public = getattr(library, name)
    assert f"`{name}`" in page("api.md")
    assert public.__doc__
    for example in doctest.DocTestFinder().find(public):
        assert not doctest.DocTestRunner().run(example).failed


def test_every_option_is_documented():
    for command in get_command(app).commands.values():
        for option in (opt for param in command.params for opt in param.opts if "--" in opt):
            assert re.search(f"`{option}[ `]", page("cli.md")), option


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_code_and_paths_that_a_page_names_exist(path):
    text = path.read_text("utf-8")
    for name, module in re.findall(r"\[`(\w+)`]\((\S+?\.py)\)", text):
        source = (path.parent / module).read_text("utf-8")
        assert re.search(rf"^ *(def|class) {name}\b", source, re.MULTILINE), (name, module)
    for named in re.findall(r"`((?:src|tests|workflow|profiles|scripts|\.ci)/[^` ]*)", text):
        assert any(DOCS.parent.glob(re.sub("<.*?>", "*", named))), named
    for dotted in re.findall(r"`(setrules(?:\.\w+)+)", text):
        pkgutil.resolve_name(dotted)


def test_the_indexes_list_every_page():
    for name in {path.name for path in DOCS.glob("*.md")} - {"README.md"}:
        assert f"({name})" in page("README.md")
        assert f"(docs/{name})" in page("../README.md")


def test_the_map_lists_every_folder_and_the_page_of_rules_every_rule():
    package = DOCS.parent / "src/setrules"
    for marker in [*package.glob("*/__init__.py"), *package.glob("study/*/__init__.py")]:
        assert f"(../{marker.parent.relative_to(DOCS.parent)})" in page("contributing.md")
    for name in built_in_rules():
        assert f"`{name}`" in page("rules.md")


def test_links_between_pages_lead_somewhere():
    for path in PAGES:
        for target, anchor in re.findall(
            r"]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")
        ):
            linked = path.parent / target if target else path
            assert linked.exists(), (path.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in anchors, (path.name, anchor)
