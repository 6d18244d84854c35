import json
import logging
import sys
import time

import pytest

import setrules as library
from setrules.cli import progress

ERASE_LINE = "\x1b[2K"
NOTE = "Note: p.csv: not taken as classes: 'id'.\n"


@pytest.fixture
def slow_comparison(posteriors, monkeypatch):
    """`compare` counts as slow at once, and lasts until its line is drawn."""
    posteriors(n=60)
    compare_rules = library.compare_rules

    def slowly(**arguments):
        time.sleep(0.05)
        return compare_rules(**arguments)

    monkeypatch.setattr(library, "compare_rules", slowly)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    return "compare p.csv --rules ha,cr --replicates 100 --json"


def test_a_terminal_gets_a_line_that_is_erased(setrules, slow_comparison, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    done = setrules(slow_comparison)
    assert "Comparing: cr, rule 2 of 2. Scoring with cr" in done.err
    assert done.err.endswith(ERASE_LINE)
    assert json.loads(done.out)["rows"] == 60
    assert not logging.getLogger("setrules").handlers


def test_a_pipe_gets_no_progress(setrules, slow_comparison, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert setrules(slow_comparison).err == NOTE


def test_a_quick_command_shows_no_progress(setrules, slow_comparison, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 600)
    assert setrules(slow_comparison).err == NOTE
