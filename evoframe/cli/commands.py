"""The commands and their arguments."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from pydantic import Field

from evoframe import api
from evoframe.api.reporting import rewrite_report
from evoframe.cli import checking, inspecting, running, scaffold
from evoframe.cli.flags import new_app, parse
from evoframe.cli.output import print_rows, say
from evoframe.core.errors import UsageError
from evoframe.learn.identifiers import as_csv
from evoframe.plugin.registry import installed
from evoframe.storage.folder import Folder
from evoframe.storage.manifest import read_manifest
from evoframe.tables import ReadOptions, limits

Tokens = Annotated[str, Parameter(allow_leading_hyphen=True, show=False)]
HELP = "--help", "-h"

app = new_app(
    "evoframe",
    help="Evolutionary search with nothing to tune. Try: evoframe run weights sklearn:wine",
    version=lambda: version("evoframe"),
)


class PredictOptions(ReadOptions):
    data: str = Field(description="A table's path, or one of scikit-learn's sets")
    strict: bool = Field(
        True, description="Refuse a column that is mostly unlike the training table's"
    )
    keep: tuple[str, ...] = Field(
        (), description="Further columns of DATA to print with the answers"
    )


def _passing_on(command: Any) -> Any:
    """Register a command that makes its own flags, and so its own help."""
    return app.command(command, help_flags=[], version_flags=[])


def _first(tokens: tuple[str, ...], usage: str) -> str | None:
    """A command's first argument. None if there is only a request for help, which is answered."""
    if tokens and not tokens[0].startswith("-"):
        return tokens[0]
    if not set(tokens) & set(HELP):
        raise UsageError(f"Usage: evoframe {usage}")
    return None


@_passing_on
def run(*tokens: Tokens) -> int:
    """Search a problem, and keep the run in a folder."""
    usage = "run PROBLEM [FILE] [OPTIONS]\n`evoframe run PROBLEM --help` shows the options."
    if problem := _first(tokens, usage):
        return running.run(problem, tokens[1:])
    print(f"Usage: evoframe {usage}\n")
    list_()
    return 0


@_passing_on
def resume(*tokens: Tokens) -> int:
    """Continue a run, or give it a larger budget."""
    folder = _first(tokens, "resume DIR [OPTIONS]")
    return running.resume(Path(folder or ""), tokens[bool(folder) :])


@_passing_on
def predict(*tokens: Tokens) -> None:
    """Print a saved model's answer for each row of a table, as CSV."""
    folder = _first(tokens, "predict DIR DATA [OPTIONS]")
    fields = {k: v for k, v in PredictOptions.model_fields.items() if k != "categorical"}
    summary = running.summary_of(predict)
    given = parse("predict DIR", summary, {"Table": fields}, tokens[bool(folder) :], "data")
    if given is None or folder is None:
        return
    options = PredictOptions(**given)
    result = api.load(folder)
    if not callable(getattr(result.model, "answers", None)):
        lack = f"The problem {result.problem!r} in {folder} has no model to predict with."
        if result.model is not None:
            lack += f" Its {type(result.model).__name__} lacks a method `answers(data)`."
        if not read_manifest(Folder(folder)).finished:
            lack = f"The run in {folder} has not finished, so it has no model. Resume it first."
        raise UsageError(lack)
    given.pop("strict", None)
    lenient = {"strict": False} if not options.strict and hasattr(result.model, "inputs") else {}
    with limits.within_memory():
        _print_csv(as_csv(result.model.answers(**given | lenient | {"data": options.data})))


@app.command
def report(folder: Annotated[Path, Parameter(name="DIR")], /) -> None:
    """Write a run's report.html anew."""
    say(str(rewrite_report(Folder(folder))), sys.stdout)


@_passing_on
def inspect(*tokens: Tokens) -> None:
    """Show how a table is read, or print it as clean CSV."""
    inspecting.inspect_table(tokens)


@app.command
def new(name: Path, /) -> None:
    """Write the folder NAME: an installable plugin whose problem is called NAME."""
    say(scaffold.write_plugin(name), sys.stdout)


@_passing_on
def check(*tokens: Tokens) -> int:
    """Check that a problem keeps the plugin contract."""
    usage = "check PROBLEM [FILE] [OPTIONS]"
    if problem := _first(tokens, usage):
        return checking.check(problem, tokens[1:])
    print(f"Usage: evoframe {usage}\n\n{running.summary_of(check)}")
    return 0


@app.command(name="list")
def list_() -> None:
    """Show the installed problems and algorithms, and any plugin that failed to load."""
    registry = installed()
    kinds: dict[str, Any] = {"problem": registry.problems, "algorithm": registry.algorithms}
    rows = [
        (kind, name, offer.plugin.package, running.summary_of(offer.supplied))
        for kind, offers in kinds.items()
        for name in sorted(offers)
        for offer in offers[name]
    ]
    print_rows([("KIND", "NAME", "PACKAGE", "WHAT IT IS"), *rows])
    for trouble in registry.troubles():
        say(trouble, sys.stdout)


def _print_csv(text: str) -> None:
    """As UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
