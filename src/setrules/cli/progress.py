"""A line on the terminal that shows the latest logged message while a slow command works."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from setrules.base.wording import printable

_QUIET_SECONDS = 2.0
# Their messages are shown after that of the stage.
_DETAILS = ("setrules.compare.evaluator", "setrules.rules", "setrules.curves")

_showing = ExitStack()


def start_progress() -> None:
    if sys.stderr.isatty():
        _showing.enter_context(_line())


def end_progress() -> None:
    """Erase the line for good, so that a result can be printed in its place."""
    _showing.close()


@contextmanager
def _line() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import Progress, TextColumn, TimeElapsedColumn

    screen = Console(stderr=True, soft_wrap=True)
    message = TextColumn("{task.description}{task.fields[detail]}", markup=False)
    line = Progress(
        TimeElapsedColumn(),
        message,
        console=screen,
        refresh_per_second=2,
        transient=True,
        redirect_stdout=False,
        disable=not screen.is_interactive,
    )
    task = line.add_task("Starting", total=None, detail="")

    class Latest(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            text = printable(record.getMessage())
            if record.name.startswith(_DETAILS):
                line.update(task, detail=f". {text}")
            else:
                line.update(task, description=text, detail="")

    logger = logging.getLogger("setrules")
    handler = Latest()
    level = logger.level
    delay = threading.Timer(_QUIET_SECONDS, line.start)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    delay.start()
    try:
        yield
    finally:
        delay.cancel()
        delay.join()
        if line.live.is_started:
            line.stop()
        logger.removeHandler(handler)
        logger.setLevel(level)
