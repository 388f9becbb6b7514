"""Print a pin for the lowest version of each package that evoframe or its tests ask for."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in *project["dependencies"], *extras["dask"], *extras["test"]:
    if not requirement.startswith("evoframe["):
        floor = re.match(r"(.+?)>=([\w.]+)", requirement)
        assert floor, f"{requirement} states no lowest version"
        print(f"{floor[1]}=={floor[2]}")
