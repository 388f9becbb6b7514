"""`evoframe new`, which generates a small working plugin."""

import re
from importlib.metadata import version
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from evoframe.core.errors import UsageError
from evoframe.core.shell import command_line
from evoframe.plugin.registry import installed

NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
FILES = {
    "pyproject.toml": "pyproject.txt",
    "README.md": "readme.txt",
    "$module.py": "plugin.txt",
    "test_$module.py": "test.txt",
}


def write_plugin(folder: Path) -> str:
    """Write the plugin's files, and return a message with the next steps."""
    name = folder.name
    if not NAME.fullmatch(name):
        raise UsageError(
            f"{name!r} cannot name a package. Begin with a letter; use letters, digits, - and _."
        )
    # The prefix keeps a problem called "random" or "numpy" from shadowing that package.
    module = f"evoframe_{name.lower().replace('-', '_')}"
    if name in installed().problems or find_spec(module):
        raise UsageError(f"The name {name!r} is taken by an installed plugin. Choose another.")
    fields = {
        "name": name,
        "module": module,
        "package": module.replace("_", "-"),
        "Class": "".join(word.capitalize() for word in re.split("[-_]", name)) + "Search",
        "version": version("evoframe"),
    }
    try:
        if folder.exists() and any(folder.iterdir()):
            raise UsageError(f"{folder} exists and is not empty. Choose another name.")
        folder.mkdir(parents=True, exist_ok=True)
        for target, source in FILES.items():
            text = (files("evoframe.cli") / "template" / source).read_text("utf-8")
            path = folder / Template(target).substitute(fields)
            path.write_text(Template(text).substitute(fields), "utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {folder}: {error.strerror}.") from error
    place = command_line([folder if folder.is_absolute() else f"./{folder}"])
    return (
        f"Wrote {folder}. The problem is in {module}.py. Next:\n"
        f"  pip install -e {place}\n  evoframe check {name}\n  evoframe run {name} --seed 1"
    )
