"""Write options.md from the code: python docs/write_options.py"""

import inspect
from pathlib import Path

import evoframe as ef
from evoframe.cli.flags import choices_of
from evoframe.learn import SupervisedConfig, TableConfig
from evoframe.plugin.registry import installed

INTRO = """# Options

Written from the code by `docs/write_options.py`. Each option is a keyword in Python and a key in a
`--config` file. Those with plain values are flags too: `max_evaluations` is `--max-evaluations`.
"""


def table(title, model, *, beyond=None, summary=""):
    def same(name, field):
        shared = beyond.model_fields.get(name) if beyond else None
        return shared and (shared.description, shared.default) == (field.description, field.default)

    rows = []
    for name, field in model.model_fields.items():
        if field.repr and not same(name, field):
            default = "" if field.default in (None, ()) else f"`{field.default!r}`"
            choices = ", ".join(f"`{choice}`" for choice in choices_of(field))
            meaning = f"{field.description} ({choices})" if choices else field.description
            rows.append(f"| `{name}` | {default} | {meaning.replace('|', '&#124;')} |\n")
    body = "\n| option | default | meaning |\n|---|---|---|\n" + "".join(rows) if rows else ""
    return f"\n## {title}\n" + (f"\n{summary}\n" if summary else "") + body


def bundled(offers):
    return [
        (name, offer.supplied, inspect.cleandoc(offer.supplied.__doc__).partition("\n")[0])
        for name in sorted(offers)
        for offer in offers[name]
        if offer.plugin.package == "evoframe"
    ]


def text():
    parts = [INTRO, table("Every run", ef.RunOptions), table("Every table problem", TableConfig)]
    parts.append(table("Every supervised problem", SupervisedConfig, beyond=TableConfig))
    for name, problem, summary in bundled(installed().problems):
        config = problem.config_type
        base = next((b for b in (SupervisedConfig, TableConfig) if issubclass(config, b)), None)
        parts.append(table(f"Problem `{name}`", config, beyond=base, summary=summary))
    for name, algorithm, summary in bundled(installed().algorithms):
        parts.append(table(f"Algorithm `{name}`", algorithm, summary=summary))
    return "".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("options.md").write_text(text(), "utf-8")
