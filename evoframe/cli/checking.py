"""`evoframe check`."""

import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout

from evoframe.cli.flags import summary_of
from evoframe.cli.options import options_of, run_fields
from evoframe.cli.output import say
from evoframe.core.errors import UsageError
from evoframe.plugin.registry import find_problem
from evoframe.testing import CHECKS, CheckFailed
from evoframe.testing.methods import check_contract


def check(name: str, tokens: Sequence[str]) -> int:
    groups = {"The short runs": run_fields("max_evaluations", "max_generations")}
    options = options_of("check", name, tokens, groups)
    if options is None:
        return 0
    failures = 0
    for each in CHECKS:
        try:
            with redirect_stdout(sys.stderr):
                each(find_problem(name), **options)
            fault = ""
        except UsageError:
            raise
        except CheckFailed as error:
            fault = str(error)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{error!r} was raised at {place.filename}:{place.lineno}, in {place.name}."
        failures += bool(fault)
        title = each.__name__.removeprefix("check_")
        start = f"{'FAIL' if fault else 'ok':4}  {title:13}  "
        say(start + (fault or summary_of(each)).replace("\n", "\n" + " " * len(start)), sys.stdout)
        if fault and each is check_contract:
            say("The other checks need this one to pass.", sys.stdout)
            return 1
    say(f"{name} passes {len(CHECKS) - failures} of {len(CHECKS)} checks.", sys.stdout)
    return int(failures > 0)
