"""The problem `cluster`."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np

import evoframe as ef
from evoframe.arrays import Floats, Ints, Mask, Rng
from evoframe.learn import TableProblem
from evoframe.report import Panel
from evoframe_cluster import class_metrics, panels
from evoframe_cluster.config import ClusterConfig
from evoframe_cluster.findings import Findings
from evoframe_cluster.genome import Grouping
from evoframe_cluster.geometry import as_points, count_distinct, means, nearest
from evoframe_cluster.maps import Map, load_map, train_map
from evoframe_cluster.model import Groups
from evoframe_cluster.objective import Objective
from evoframe_cluster.separation import distinct_rows, robust_silhouette, sample_rows

TRIAL_ROWS = 10_000
"""The numbers of groups are tried on a sample of at most this many rows."""
COARSE_SHARE = 0.95
"""The fraction of the budget for the coarse search of a large table. The rest polishes its
result."""
MAX_DISTANCES = 50_000_000
"""The limit on rows × neurons under a class metric."""
PLACEHOLDER_NEURONS = 25
"""How many rows stand in for neurons until a map has been trained."""
MAX_VALUE, MIN_RANGE = 1e140, 1e-140
"""Beyond these, squared distances overflow or underflow."""


class Cluster(TableProblem[ClusterConfig]):
    """Cluster a table's rows into groups, and choose how many groups there are.

    This is the problem `cluster`. It also takes the options of every table problem, such as `data`,
    `features`, `drop` and `scale`. A run's `result.best` holds the group of each row, or of each
    neuron that has rows.

    Parameters
    ----------
    target : str or int, optional
        A column of known classes. It is compared with the groups, and not used to find them.
    groups : int or "auto"
        The number of groups, or "auto" to choose it by the silhouette.
    max_groups : int
        The most groups that "auto" will try.
    metric : str
        The objective: "sse" for the within-group sum of squares, or one of the class metrics
        "absolute", "euclidean", "grouped-absolute" and "grouped-euclidean", which need a map.
    min_size : int, optional
        The fewest rows in a group. By default 1, or half the mean size under a class metric.
    bare : bool
        Use a plain genetic algorithm, without the k-means step and the operators on centres.
    neurons : bool
        Cluster the neurons of a self-organising map. A row takes the group of its nearest neuron.
    shape : (int, int), optional
        The rows and columns of a new map. By default they are chosen from the data.
    map : path, optional
        The run folder of a `som` run, whose map is used instead of a new one.

    Examples
    --------
    >>> problem = Cluster(data="sklearn:wine", target="target", groups=3)
    >>> ef.run(problem, max_evaluations=20, seed=1).metrics["adjusted_rand"] > 0.85
    True
    """

    name = "cluster"
    predictor_type = Groups
    file_names = ("groups.csv",)

    objective: Objective
    """The current objective. `plan` sets its map and its number of groups."""
    _is_stage = False

    def prepare(self, rng: Rng) -> str | None:
        """Hash a saved map with the data, so that a run cannot resume on a different map."""
        digest = super().prepare(rng)
        if self._is_stage or not self._map:
            return digest
        return f"{digest} {hashlib.sha256(self._map.neurons.tobytes()).hexdigest()}"

    def set_up(self, rng: Rng) -> None:
        if self._is_stage:
            return
        config, X = self.config, as_points(self.samples.X)
        if config.groups != "auto" and config.groups > config.max_groups:
            self.refuse_unused(f"against groups={config.groups}", "max_groups")
        self.direction = "minimize" if config.metric == "sse" else "maximize"
        self._seed = int(rng.integers(2**63))
        self._curve: dict[int, float] = {}
        self._found: tuple[Ints, Findings] | None = None
        self._map = config.map and load_map(config.map, self.inputs, X.shape[1])
        self._origin = _origin(X)
        self._set_points(X - self._origin, "rows")
        if config.metric != "sse":
            # `evoframe check` scores genomes without a plan, and so without a trained map.
            self._set_metric_neurons(X[sample_rows(len(X), PLACEHOLDER_NEURONS, rng)])

    def encoding(self) -> Grouping:
        return self.objective.encoding

    def evaluate(self, groupings: Ints) -> Floats:
        return self.objective.scores(groupings)

    def operators(self, algorithm: ef.Algorithm[Any]) -> dict[str, Any]:
        return {} if self.config.bare else {"improve": self.objective.k_means_step}

    def defaults(self) -> dict[str, Any]:
        return self.objective.default_options()

    def plan(self, stages: ef.Stages) -> ef.Result:
        if self.config.groups == "auto" and "initial" in stages.asked:
            raise ef.UsageError("Initial groupings have a number of groups. Give it as groups.")
        if self.config.needs_map:
            self._use_map(self._map or train_map(stages, self.samples.X, self.config.shape))
        options = self._choose_groups(stages) if self.config.groups == "auto" else {}
        groups = self.objective.groups
        if groups in (1, len(self.objective.points)):
            options["max_generations"] = 0  # there is only one such grouping
        elif self.objective.is_large and stages.evaluations_left > 1:
            options = self._search_coarsely(stages, options)
        return stages.search(self, label=f"{groups} group{'s' * (groups > 1)}", **options)

    def predictor(self, result: ef.Result) -> Groups:
        groups = self.objective.groups
        centres = means(self.objective.points, result.best, groups) + self._origin
        if not (self._map and self.config.of_neurons):
            return Groups(centres, np.arange(groups))
        owners = nearest(self._map.neurons, centres)[0]
        owners[self._hit_neurons] = result.best
        return Groups(self._map.neurons, owners)

    def findings(self, result: ef.Result) -> Findings:
        if self._found is None or self._found[0] is not result.best:
            model = self.predictor(result)
            labels = model.predict(self.samples.X) if self.config.of_neurons else result.best
            rest = self.objective.smallest, self._curve, self._group_limit, self._seed
            self._found = result.best, Findings(self.config, self.samples, labels, model, *rest)
        return self._found[1]

    def metrics(self, result: ef.Result) -> dict[str, Any]:
        return self.findings(result).metrics()

    def notes(self, result: ef.Result) -> list[str]:
        return [*super().notes(result), *self.findings(result).notes()]

    def file_text(self, name: str, result: ef.Result) -> str:
        labels = self.findings(result).labels
        return self.rows_as_csv(np.arange(len(labels)), {"group": labels})

    def panels(self, result: ef.Result) -> Iterator[Panel]:
        found, objective = self.findings(result), self.objective
        yield panels.scatter(found, self.terms)
        yield from panels.tables(found, self.terms)
        if found.curve:
            yield panels.curve(found)
        if self._map:
            owners = found.model.owners
            if objective.closeness is not None:
                by_group = class_metrics.group_closeness(
                    objective.metric, objective.closeness, found.labels, found.groups
                )
                owners = by_group.argmax(axis=0)
            yield panels.painted_map(found, self._map, owners)
        yield panels.sizes(found)

    def _set_points(self, points: Floats, noun: str) -> None:
        """Set the objective to cluster these points. Raises UsageError if they are too few."""
        config, distinct = self.config, count_distinct(points)
        most = min(distinct, len(points) // (config.min_size or 1))
        groups = 1 if config.groups == "auto" else config.groups
        if groups > distinct:
            raise ef.UsageError(
                f"{groups:,} groups need as many different {noun}, and there are only "
                f"{distinct:,} (n_samples={len(self.samples)}). Ask for fewer groups."
            )
        if groups > most:
            raise ef.UsageError(
                f"{len(points):,} rows are too few for min_size={config.min_size:,} with "
                f"groups={config.groups}. Lower either."
            )
        # A silhouette needs a group of more than one row.
        self._group_limit = min(config.max_groups, most, len(self.samples) - 1)
        if config.groups == "auto" and self._group_limit > 1:
            groups = 2
        self.objective = Objective(
            points, groups, config.metric, min_size=config.min_size, bare=config.bare
        )

    def _use_map(self, trained: Map) -> None:
        self._map = trained
        if not self.config.of_neurons:
            self._set_metric_neurons(trained.neurons)
            return
        # Neurons that no row is nearest to could make a group without rows.
        hits = nearest(self.samples.X, trained.neurons)[0]
        self._hit_neurons, self._neuron_of_row = np.unique(hits, return_inverse=True)
        self._set_points(trained.neurons[self._hit_neurons] - self._origin, "neurons with rows")

    def _set_metric_neurons(self, neurons: Floats) -> None:
        if len(self.samples) * len(neurons) > MAX_DISTANCES:
            raise ef.UsageError(
                f"A class metric allows {MAX_DISTANCES:,} rows × neurons, not "
                f"{len(self.samples):,} × {len(neurons):,}. Use a smaller map, or the metric sse."
            )
        closeness = class_metrics.closeness(self.samples.X, neurons)
        self.objective = replace(self.objective, closeness=closeness)

    def _choose_groups(self, stages: ef.Stages) -> dict[str, Any]:
        """Try each number of groups, on half the budget. Returns options to start from the best."""
        whole, found = self.objective, {}
        needs_all = self.config.of_neurons or bool(
            {"constraints", "equalities"} & stages.asked.keys()
        )
        most_rows = len(whole.points) if needs_all else TRIAL_ROWS
        rows = sample_rows(len(whole.points), most_rows, np.random.default_rng(self._seed))
        sample = whole.subset(rows)
        self._group_limit = min(self._group_limit, count_distinct(sample.points))
        is_first = distinct_rows(self.samples if self.config.of_neurons else self.samples[rows])
        numbers = range(2, self._group_limit + 1)
        for done, groups in enumerate(numbers):
            if stages.evaluations_left < 2:
                break
            trial = self._stage(replace(sample, groups=groups, phase="trial"))
            share = 1 / (2 * len(numbers) - done)
            found[groups] = stages.search(trial, share=share, label=f"trying {groups} groups").best
            self._curve[groups] = self._silhouette(sample.points, found[groups], is_first)
        if not found:
            return {}
        groups = max(self._curve, key=self._curve.__getitem__)
        self.objective = replace(whole, groups=groups)
        start = nearest(whole.points, means(sample.points, found[groups], groups))[0]
        start[rows] = found[groups]
        return {"initial": self.encoding().repair(start[None])}

    def _search_coarsely(self, stages: ef.Stages, options: dict[str, Any]) -> dict[str, Any]:
        """Search with a loose k-means tolerance. Returns the options to polish the result."""
        coarse = self._stage(replace(self.objective, phase="coarse"))
        if "stop_at" in stages.asked:
            options = options | {"stop_at": stages.asked["stop_at"]}
        label = f"{self.objective.groups} groups, roughly"
        found = stages.search(coarse, share=COARSE_SHARE, label=label, **options)
        self.objective = replace(self.objective, phase="polish")
        return {"initial": [found.best, *found.population]}

    def _stage(self, objective: Objective) -> Self:
        stage = self.variant(groups=objective.groups)
        stage._is_stage, stage.objective = True, objective
        return stage

    def _silhouette(self, points: Floats, labels: Ints, is_first: Mask) -> float:
        if self.config.of_neurons:  # judge the separation of the rows, not of the neurons
            points, labels = self.samples.X, labels[self._neuron_of_row]
        return robust_silhouette(
            points[is_first], labels[is_first], np.random.default_rng(self._seed)
        )


def _origin(X: Floats) -> Floats:
    """The point nearest to 0 within the columns' ranges. Subtracting it loses no precision."""
    low, high = X.min(axis=0), X.max(axis=0)
    if not np.abs((low, high)).max() <= MAX_VALUE or 0 < (high - low).max() < MIN_RANGE:
        raise ef.UsageError(
            f"The values must be numbers within ±{MAX_VALUE:g} that range over more than "
            f"{MIN_RANGE:g}. Change their unit."
        )
    origin: Floats = np.clip(0.0, low, high)
    return origin
