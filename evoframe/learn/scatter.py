"""A scatter plot of the training rows, with a model's centres or prototypes."""

import numpy as np

from evoframe.arrays import Floats, Ints
from evoframe.learn.samples import Samples
from evoframe.learn.terms import Terms
from evoframe.report import SEQUENTIAL, Panel, canvas, label_points, look, shorten

MAX_ROWS, MAX_NUMBERED, MAX_CLASSES_IN_LEGEND = 1500, 40, 30


def points_panel(
    title: str,
    points: Floats,
    labels: Ints | None,
    samples: Samples,
    terms: Terms,
    target: str,
    projection: Floats | None = None,
) -> Panel:
    """Make a report panel that plots numbered points, such as prototypes, among the rows.

    With over two inputs, it shows the rows' first two principal components.

    Parameters
    ----------
    title : str
        What the points are, such as "Centres".
    points : ndarray of shape (n_points, n_features)
        In the same scaled space as `samples.X`.
    labels : ndarray of int or None
        The points' class indices. None for regression.
    samples : Samples
    terms : Terms
        Usually `problem.terms`.
    target : str
        The target's name, usually `problem.target_name`.
    projection : ndarray of shape (n_components, n_features), optional
        The matrix of a learnt metric, which is applied first.

    Returns
    -------
    Panel

    Examples
    --------
    >>> import numpy as np
    >>> from evoframe.learn import Samples, Terms
    >>> rows = Samples(np.eye(4), np.array([0, 0, 1, 1]), ("no", "yes"))
    >>> points_panel("Centres", rows.X[1:3], rows.y[1:3], rows, Terms.of(None, rows), "y").title
    'Centres among the rows'
    """
    rows = samples.unweighted
    rows = rows[:: -(-len(rows) // MAX_ROWS)]
    both = np.vstack((rows.X, points))
    learnt = projection is not None
    if both.shape[1] > (1 if learnt else 2):
        both = _principal_components(both if projection is None else both @ projection.T, len(rows))
        names = ["principal component 1", "principal component 2"]
        view = "on their first two principal components" + " in the learnt metric" * learnt
    else:
        both, view = terms.unscale(both), "in the table's own units"
        names = [shorten(name, 40) for name in terms.names]
    if both.shape[1] == 1:
        heights = np.full(len(points), rows.y.min() - 0.1 * np.ptp(rows.y))
        both = np.column_stack((both, np.r_[rows.y, heights if labels is None else labels]))
        names.append(shorten(target, 40))

    figure, axes = canvas(5.2, 4.2)
    dots, marks = both[: len(rows)], both[len(rows) :]
    outlined = {"s": 70, "edgecolors": "black", "zorder": 3}
    if labels is None:
        shades = axes.scatter(*dots.T, s=12, c=rows.y, cmap=SEQUENTIAL, linewidths=0)
        figure.colorbar(shades, label=shorten(target, 40))
        axes.scatter(*marks.T, color="white", **outlined)
    else:
        for label, name in enumerate(samples.classes):
            style = look(label)
            own = dots[rows.y == label]
            axes.scatter(*own.T, s=12, alpha=0.5, linewidths=0, label=shorten(name, 18), **style)
            axes.scatter(*marks[labels == label].T, **outlined, **style)
        if len(samples.classes) <= MAX_CLASSES_IN_LEGEND:
            across = 55 // (max(len(shorten(name, 18)) for name in samples.classes) + 6)
            spacing = {"handletextpad": 0, "columnspacing": 0.5, "markerscale": 2}
            figure.legend(loc="outside lower center", ncols=across, fontsize=9, **spacing)
            figure.set_figheight(4.2 + 0.2 * (len(samples.classes) // across))
    axes.set(xlabel=names[0], ylabel=names[1])
    axes.locator_params(nbins=5)
    if len(marks) <= MAX_NUMBERED:
        label_points(axes, marks, [*map(str, range(len(marks)))])
    caption = f"{len(rows):,} training rows {view} and, with outlines, the {title.lower()}."
    return Panel(f"{title} among the rows", figure, caption)


def _principal_components(points: Floats, rows: int) -> Floats:
    """Project on the first two components of the first `rows` points. A missing one is all 0."""
    centred = points - points[:rows].mean(axis=0)
    axes = np.linalg.svd(centred[:rows], full_matrices=False).Vh[:2]
    return np.pad(centred @ axes.T, ((0, 0), (0, 2 - len(axes))))
