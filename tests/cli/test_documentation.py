import doctest
import re
import sys
from pathlib import Path

import matplotlib as mpl
import pytest
from typer.main import get_command

import setrules as library
from setrules.cli.main import app

DOCS = Path(__file__).parents[2] / "docs"
NUMBER = re.compile(r"\d+(?:\\?\.\d+)?")


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def blocks(name):
    return re.findall(r"^```(python|console)\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def assert_shows(output, shown):
    """Words must be equal. A number's last digit may vary with the versions of libraries."""
    words = shown.replace("─", " ").split()
    pattern = r"[\s─]+".join(NUMBER.sub("(-?[0-9.]+)", re.escape(word)) for word in words)
    found = re.search(pattern, output)
    assert found, f"{shown}\nis not in\n{output}"
    for printed, documented in zip(found.groups(), NUMBER.findall(shown), strict=True):
        last_digit = 10.0 ** -len(documented.partition(".")[2]) if "." in documented else 0
        assert float(printed.rstrip(".")) == pytest.approx(float(documented), abs=2 * last_digit)


@pytest.mark.filterwarnings("error::setrules.InputWarning")
@pytest.mark.parametrize(
    "name", ["tutorial.md", "api.md", "guarantees.md", "cli.md", "own-rules.md", "../README.md"]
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
            assert outcome.status == 0, outcome.err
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


def test_links_between_pages_lead_somewhere():
    for path in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        for target, anchor in re.findall(
            r"]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")
        ):
            linked = path.parent / target if target else path
            assert linked.exists(), (path.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in anchors, (path.name, anchor)
