"""Draw the README's peers.png from the scores in benchmarks.md: python docs/draw_peers.py"""

from pathlib import Path

from matplotlib.figure import Figure

from evoframe.report import BLUE, GREY, ORANGE

SCORES = [
    ("5 real numbers (BBOB)", 0.796, "pycma", 0.671),
    ("10 real numbers (BBOB)", 0.666, "pycma", 0.625),
    ("noise", 0.71, "pycma", 0.62),
    ("30 to 300 evaluations", 0.48, "Optuna", 0.25),
    ("30 to 300 evaluations", 0.48, "SciPy's COBYQA", 0.47),
    ("engineering (CEC 2011)", 0.55, "BIPOP-CMA-ES", 0.50),
    ("whole numbers and choices", 0.74, "CatCMA", 0.66),
    ("a tour", 0.69, "annealing", 0.53),
    ("an exam timetable", 0.54, "annealing", 0.40),
    ("constraints (CEC 2006)", 0.88, "restarted SLSQP", 0.95),
]


def draw():
    figure = Figure(figsize=(7.5, 3.9), layout="constrained")
    axes = figure.subplots()
    for row, (_, ours, peer, theirs) in enumerate(SCORES):
        colour = BLUE if ours >= theirs else ORANGE
        for shift, score, name, fill in (-0.2, ours, "evoframe", colour), (0.2, theirs, peer, GREY):
            bar = axes.barh(row + shift, score, 0.38, color=fill)
            axes.bar_label(bar, [f"{score:.2f} {name}"], padding=3, fontsize=7)
    axes.set_yticks(range(len(SCORES)), [task for task, *_ in SCORES], fontsize=9)
    axes.set(xlim=(0, 1.2), ylim=(len(SCORES) - 0.4, -0.6), xticks=[0, 0.5, 1])
    axes.set_xlabel(
        "Score on the same budget; losses are orange. A gap up to 0.05 is within the noise.", size=8
    )
    axes.spines[["top", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    draw().savefig(Path(__file__).with_name("peers.png"), dpi=130)
