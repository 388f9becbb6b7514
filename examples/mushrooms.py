"""The mushroom exercise: vector quantisation with and without the penalty, and glvq beside it.

Usage: python mushrooms.py [agaricus-lepiota.data]

The file is the Mushroom set of the UCI Machine Learning Repository, which Jeff Schlimmer drew from
the Audubon Society's field guide. Its first column says whether a mushroom is edible or poisonous.
"""

import os
import sys
from pathlib import Path

import evoframe as ef
from evoframe_kohonen import GLVQ, VQ

folder = Path(os.environ.get("EVOFRAME_DATA", Path(__file__).parents[1] / "../shared/data"))
data = Path(sys.argv[1]) if len(sys.argv) > 1 else folder / "raw/agaricus-lepiota.data"
if len(sys.argv) == 1 and not data.exists():
    print("This needs agaricus-lepiota.data, the UCI Mushroom set. Give its path as an argument.")
    sys.exit()

# The first 6,770 rows train, and the last 1,354 test.
exercise = {"data": data, "target": 1, "prototypes": 10, "split": "ordered", "test_size": 1354}
rules = {"vq": VQ(), "vq with the penalty": VQ(penalty=True), "glvq": GLVQ()}

for title, rule in rules.items():
    ef.run("lvq", **exercise, algorithm=rule, epochs=1)  # so that compiling is not timed below
    result = ef.run("lvq", **exercise, algorithm=rule, seed=1)
    metrics, model = result.metrics, result.model

    print(f"\n{title}, trained in {result.seconds:.3f} s")
    print("partition  class   rows  purity")
    partitions = model.predictor.labels, metrics["partition_rows"], metrics["purity"]
    for number, (label, rows, purity) in enumerate(zip(*partitions, strict=True)):
        share = f"{purity:.1%}" if rows else "empty"
        print(f"{number:9}  {model.classes[label]:>5}  {rows:5}  {share:>6}")
    print(f"accuracy: {metrics['train_accuracy']:.1%} in training", end=", ")
    print(f"{metrics['test_accuracy']:.1%} in test")
    for note in result.notes[1:]:  # the first tells how the file was read
        print(note)
