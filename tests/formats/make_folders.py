"""Write the small run folders that later releases must open: python make_folders.py PROBLEM…

Make one for a new problem or a new format. Never make a released one again.
"""

import json
import sys
from pathlib import Path

import evoframe as ef
from evoframe.storage.folder import FORMAT

HERE = Path(__file__).parent
IRIS = {"data": "sklearn:iris"}
SMALL = {
    "onemax": {"size": 40},
    "weights": IRIS | {"hidden": [2]},
    "forecast": {"data": "series.csv", "horizon": 4},
    "forecast-evolved": {"data": "series.csv", "horizon": 4, "architecture": "evolved"},
    "som": IRIS | {"shape": [2, 3], "target": "target", "epochs": 3},
    "cluster": IRIS | {"target": "target", "groups": 3},
    "epnet": IRIS | {"max_hidden": 3, "start_hidden": [1, 2]},
    "rbf": IRIS | {"centres": 3},
    "svm": IRIS,
    "lvq": IRIS | {"prototypes": 3, "epochs": 3},
}
"""For each bundled problem, options that keep it small. A file is named from this folder."""


def options_of(problem):
    options = SMALL[problem]
    is_file = not options.get("data", "sklearn:").startswith("sklearn:")
    return options | {"data": str(HERE / options["data"])} if is_file else options


def make(name):
    folder, options, problem = HERE / str(FORMAT) / name, options_of(name), name.partition("-")[0]
    result = ef.run(problem, **options, seed=1, population=6, max_evaluations=40, out=folder)
    if hasattr(result.model, "answers"):
        predictions = result.model.predict(options["data"]).tolist()
        (folder / "expected.json").write_text(json.dumps(predictions) + "\n")
    for derived in "report.html", ".lock":
        (folder / derived).unlink(missing_ok=True)
    record = folder / "run.json"
    record.write_text(record.read_text().replace(f"{HERE.absolute()}/", ""))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        make(name)
