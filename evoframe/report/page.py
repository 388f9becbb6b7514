"""report.html: a self-contained page with no scripts."""

import json
import math
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import jinja2

from evoframe.core.plain import plain
from evoframe.core.text import as_text, counted
from evoframe.evaluations.summary import Summary
from evoframe.report.answer import answer_lines
from evoframe.report.cards import UNPRINTABLE, Card, card_of, printable_svg
from evoframe.report.evaluations import section_of
from evoframe.report.front import front_panels, objective_names
from evoframe.report.search import has_population, search_panels
from evoframe.report.slices import TIME_COLOURS
from evoframe.report.space import space_lines
from evoframe.report.style import styled
from evoframe.report.text import cell, named
from evoframe.report.tiles import Tile, lists_of, tiles_of

MAX_ANSWER_LENGTH = 20_000
STOP_REASONS = {
    "stalled": "it had stopped improving",
    "patience": "it had not improved for as many generations as its patience",
    "max_evaluations": "it reached its evaluation budget",
    "max_generations": "it reached its generation limit",
    "max_seconds": "it reached its time limit",
    "stop_at": "it reached the target",
    "exhausted": "every candidate had been tried",
    "finished": "the algorithm had finished",
    "observer": "an observer asked it to",
    "interrupted": "it was interrupted",
    "error": "an error was raised",
}
UNFINISHED = "unfinished", "running", "interrupted", "error"


def page(result: Summary, manifest: dict[str, Any], own: Sequence[Card]) -> str:
    """The report's HTML. `manifest` is the run's run.json, and `own` the problem's panels."""
    result = replace(result, tables=cache(result.tables))
    with styled():
        section = section_of(result, manifest)
        search = [card_of(panel) for panel in search_panels(result)]
        front = [card_of(panel) for panel in front_panels(result, not section.best)]
    cards = {"search": search, "front": front, "own": [c for c in own if not c.technical]}
    cards["technical"] = [card for card in own if card.technical]
    population = manifest["search"]["population"] if has_population(result) else None
    return _render(
        "page.html",
        **_answer(result),
        **cards,
        manifest=manifest,
        space=space_lines(manifest["search"]["encoding"]),
        population=population,
        section=section,
        time_colours=TIME_COLOURS,
        tiles=tiles_of(result.metrics)
        + [Tile(name, cell(value)) for name, value in _scores(result)],
        lists=lists_of(result.metrics),
        is_unfinished=result.stop_reason in UNFINISHED,
        is_unscored=result.violation == math.inf,
    )


def snippet(result: Summary) -> str:
    """A summary of the result as HTML, for a notebook."""
    return _render("snippet.html", **_answer(result))


def _scores(result: Summary) -> list[tuple[str, Any]]:
    if result.front is None:
        return [("fitness", result.fitness)]
    return list(zip(objective_names(result), result.fitness, strict=True))


def _render(name: str, **values: Any) -> str:
    """Render a template. Control characters are escaped as in JSON."""
    html = _template(name).render(**values)
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", html)


def _answer(result: Summary) -> dict[str, Any]:
    best = json.dumps(named(plain(result.best)), ensure_ascii=False)
    if result.answer is not None:
        best = "\n".join(answer_lines(result.answer))
    return {
        "result": result,
        "best": best if len(best) <= MAX_ANSWER_LENGTH else f"{best[:MAX_ANSWER_LENGTH]} …",
        "ending": STOP_REASONS.get(result.stop_reason),
    }


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evoframe.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = cell
    environment.filters["base64"] = lambda svg: b64encode(printable_svg(svg).encode()).decode()
    environment.filters["fitness"] = as_text
    environment.filters["count"] = counted
    return environment.get_template(name)
