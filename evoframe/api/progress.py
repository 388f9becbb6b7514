"""The progress bar, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from evoframe.core.text import as_text
from evoframe.plugin.result import Status

SECONDS_BETWEEN_LINES = 10
"""If standard error is a file or a pipe, it gets a plain line this often instead of a bar."""


@contextmanager
def progress_bar(name: str) -> Iterator[Callable[[Status], None]]:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    live = console.is_terminal or console.is_jupyter
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TimeElapsedColumn(),
        TextColumn("{task.fields[summary]}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
        disable=not live,
    )
    task = bar.add_task(name, total=None, summary="starting")
    next_update = 0.0 if live else SECONDS_BETWEEN_LINES

    def show(status: Status) -> None:
        nonlocal next_update
        if status.seconds < next_update:
            return
        next_update = status.seconds + (0.1 if live else SECONDS_BETWEEN_LINES)
        title = f"{name}, {status.stage}" if status.stage else name
        best = f"best {as_text(status.fitness)}" if status.feasible else "none feasible yet"
        summary = f"{best}, {status.evaluations:,} evaluations"
        total = None if status.done is None else 1
        bar.update(task, description=title, total=total, completed=status.done, summary=summary)
        if not live:
            console.print(f"{title}: {summary}, {status.seconds:.0f} s", soft_wrap=True)

    if live:
        with bar:
            yield show
    else:
        yield show
