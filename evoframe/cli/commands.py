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
from evoframe.cli.flags import new_app, parse, summary_of
from evoframe.cli.output import print_csv, print_rows, say
from evoframe.core.errors import UsageError
from evoframe.learn.identifiers import as_csv
from evoframe.plugin.registry import installed
from evoframe.storage.folder import Folder
from evoframe.storage.manifest import read_manifest
from evoframe.tables import limits

Tokens = Annotated[str, Parameter(allow_leading_hyphen=True, show=False)]
HELP = "--help", "-h"

app = new_app(
    "evoframe",
    help="Evolutionary search with nothing to tune. Try: evoframe run weights sklearn:wine",
    version=lambda: version("evoframe"),
)


class PredictOptions(inspecting.DataOptions):
    strict: bool = Field(
        True, description="Reject a column whose values are mostly unlike those in training"
    )
    keep: tuple[str, ...] = Field(
        (), description="Extra columns of DATA to print with the predictions"
    )


def _command_with_own_flags(command: Any) -> Any:
    """Register a command that parses its own flags and prints its own help."""
    return app.command(command, help_flags=[], version_flags=[])


def _first_argument(tokens: tuple[str, ...], usage: str) -> str | None:
    """A command's first argument, or None if it has none and `--help` was given."""
    if tokens and not tokens[0].startswith("-"):
        return tokens[0]
    if not set(tokens) & set(HELP):
        raise UsageError(f"Usage: evoframe {usage}")
    return None


@_command_with_own_flags
def run(*tokens: Tokens) -> int:
    """Run a search on a problem, and save it in a run folder."""
    usage = "run PROBLEM [FILE] [OPTIONS]\n`evoframe run PROBLEM --help` shows the options."
    if problem := _first_argument(tokens, usage):
        return running.run(problem, tokens[1:])
    print(f"Usage: evoframe {usage}\n")
    list_()
    return 0


@_command_with_own_flags
def resume(*tokens: Tokens) -> int:
    """Continue a run, or give it a larger budget."""
    folder = _first_argument(tokens, "resume DIR [OPTIONS]")
    return running.resume(Path(folder or ""), summary_of(resume), tokens[bool(folder) :])


@_command_with_own_flags
def predict(*tokens: Tokens) -> None:
    """Print a saved model's prediction for each row of a table, as CSV."""
    folder = _first_argument(tokens, "predict DIR DATA [OPTIONS]")
    fields = {k: v for k, v in PredictOptions.model_fields.items() if k != "categorical"}
    summary = summary_of(predict)
    given = parse("predict DIR", summary, {"Table": fields}, tokens[bool(folder) :], "data")
    if given is None or folder is None:
        return
    options = PredictOptions(**given)
    result = api.load(folder)
    if not callable(getattr(result.model, "answers", None)):
        message = f"The problem {result.problem!r} in {folder} has no model to predict with."
        if result.model is not None:
            message += f" Its {type(result.model).__name__} lacks a method `answers(data)`."
        if not read_manifest(Folder(folder)).finished:
            message = f"The run in {folder} has not finished, so it has no model. Resume it first."
        raise UsageError(message)
    given.pop("strict", None)
    lenient = {"strict": False} if not options.strict and hasattr(result.model, "inputs") else {}
    with limits.within_memory():
        print_csv(as_csv(result.model.answers(**given | lenient | {"data": options.data})))


@app.command
def report(folder: Annotated[Path, Parameter(name="DIR")], /) -> None:
    """Regenerate a run's report.html."""
    say(str(rewrite_report(Folder(folder))), sys.stdout)


@_command_with_own_flags
def inspect(*tokens: Tokens) -> None:
    """Show how a table is read, or print it as clean CSV."""
    inspecting.inspect_table(summary_of(inspect), tokens)


@app.command
def new(name: Path, /) -> None:
    """Create the folder NAME, with an installable plugin whose problem is called NAME."""
    say(scaffold.write_plugin(name), sys.stdout)


@_command_with_own_flags
def check(*tokens: Tokens) -> int:
    """Check that a problem follows the plugin contract."""
    usage = "check PROBLEM [FILE] [OPTIONS]"
    if problem := _first_argument(tokens, usage):
        return checking.check(problem, tokens[1:])
    print(f"Usage: evoframe {usage}\n\n{summary_of(check)}")
    return 0


@app.command(name="list")
def list_() -> None:
    """Show the installed problems and algorithms, and any plugin that failed to load."""
    registry = installed()
    kinds: dict[str, Any] = {"problem": registry.problems, "algorithm": registry.algorithms}
    rows = [
        (kind, name, offer.plugin.package, summary_of(offer.supplied))
        for kind, offers in kinds.items()
        for name in sorted(offers)
        for offer in offers[name]
    ]
    print_rows([("KIND", "NAME", "PACKAGE", "WHAT IT IS"), *rows])
    for error in registry.errors():
        say(error, sys.stdout)
