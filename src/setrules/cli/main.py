"""The `setrules` command. Commands import what they need when they run, so that help is quick."""

import functools
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

import setrules
from setrules.base.errors import InputError, InputWarning
from setrules.cli import run
from setrules.cli.check import check
from setrules.cli.compare import compare
from setrules.cli.console import note
from setrules.cli.fit import fit
from setrules.cli.predict import predict
from setrules.cli.progress import end_progress, start_progress
from setrules.cli.rank import rank
from setrules.cli.refit import refit
from setrules.cli.verify import verify

BAD_INPUT = 2

app = typer.Typer(
    help="Decision rules that answer with a set of classes: compare, fit, apply and check them.",
    no_args_is_help=True,
    subcommand_metavar="COMMAND [ARGS]...",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"setrules {setrules.__version__}")
        raise typer.Exit


for command in (compare, fit, predict, check, refit, rank, run.run, verify):
    app.command()(command)


def main(args: Sequence[str] | None = None) -> NoReturn:
    args = list(sys.argv[1:] if args is None else args)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a class name need not fit the locale
    note_once = functools.cache(note)
    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = lambda message, *_, **__: note_once(f"Warning: {message}")
        try:
            if args[:1] == ["run"]:  # typer would take `--` and `--help` for itself
                sys.exit(run.run_pipeline(args[1:]))
            start_progress()
            app(args, prog_name="setrules")
        except InputError as error:
            note(f"Error: {error}")
        except OSError as error:
            place = error.filename2 or error.filename
            note(f"Error: {place}: {error.strerror}." if place else f"Error: {error}")
        except MemoryError:
            note("Error: there is not enough memory for this file. Try a sample of its rows.")
        finally:
            end_progress()
    sys.exit(BAD_INPUT)
