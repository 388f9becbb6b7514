"""Write folders of plain functions' runs, and an unfinished table run: python make_searches.py

Make them for a new format. Never make a released one again.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import evoframe as ef
from evoframe.storage.folder import FORMAT

HERE = Path(__file__).parent
BOX = ef.Reals(-2, 2, size=3)


@dataclass(frozen=True)
class Material:
    name: str
    density: float
    supplier: str = field(default="", repr=False)


PARTS = ef.Record(
    material=ef.Choice([Material("steel", 7.8), Material("oak", 0.7)]),
    shape=ef.Choice([(1, 2), (3, 4)]),
    holes=ef.Bits(20),
)


def bowls(x):
    return (x**2).sum(), ((x - 1) ** 2).sum()


def mass(part):
    return part["material"].density * sum(part["shape"]) - part["holes"].sum() / 20


SEARCHES = {
    "front": lambda **more: ef.optimize(bowls, BOX, ["minimize"] * 2, population=8, **more),
    "numbers": lambda **more: ef.minimize(sum, BOX, constraints=[lambda x: -x[0]], **more),
    "objects": lambda **more: ef.minimize(mass, PARTS, population=8, **more),
    # 0.1.0 scaled the flag otherwise, and took `PID` for an input.
    "table": lambda **more: ef.run(
        "weights", data=HERE / "parcels.csv", hidden=[2], population=6, **more
    ),
}
UNFINISHED = "numbers", "objects", "table"


def interrupt(status):
    if status.evaluations > 20:
        raise KeyboardInterrupt


if __name__ == "__main__":
    for name, search in SEARCHES.items():
        folder = HERE / str(FORMAT) / "searches" / name
        with suppress(ef.Interrupted):
            observers = [interrupt] * (name in UNFINISHED)
            search(seed=1, max_evaluations=80, out=folder, observers=observers)
        for derived in "report.html", ".lock":
            (folder / derived).unlink(missing_ok=True)
        record = folder / "run.json"
        record.write_text(record.read_text().replace(f"{HERE.absolute()}/", ""))
