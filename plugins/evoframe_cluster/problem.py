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
from evoframe_cluster.separation import first_copies, robust_silhouette, some_rows

TRIAL_ROWS = 10_000
"""The numbers of groups are tried on a sample of at most this many rows."""
HASTY_SHARE = 0.95
MOST_CLOSENESSES = 50_000_000
STAND_INS = 25
LARGEST, LEAST_RANGE = 1e140, 1e-140
"""Beyond these, squared distances leave the range of a float."""


class Cluster(TableProblem[ClusterConfig]):
    """Sort a table's rows into groups of like ones, and find how many groups there are."""

    name = "cluster"
    predictor_type = Groups
    file_names = ("groups.csv",)

    objective: Objective
    """What is searched. The plan settles its map and its number of groups."""
    _is_stage = False

    def prepare(self, rng: Rng) -> str | None:
        """A saved map counts as data, so a run does not resume on another."""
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
        self._pose(X - self._origin, "rows")
        if config.metric != "sse":
            # `evoframe check` scores genomes without a plan, and so without a trained map.
            self._score_on(X[some_rows(len(X), STAND_INS, rng)])

    def encoding(self) -> Grouping:
        return self.objective.encoding

    def evaluate(self, groupings: Ints) -> Floats:
        return self.objective.scores(groupings)

    def operators(self, algorithm: ef.Algorithm[Any]) -> dict[str, Any]:
        return {} if self.config.bare else {"improve": self.objective.k_means_step}

    def defaults(self) -> dict[str, Any]:
        return self.objective.effort()

    def plan(self, stages: ef.Stages) -> ef.Result:
        if self.config.groups == "auto" and "initial" in stages.asked:
            raise ef.UsageError("Initial groupings have a number of groups. Give it as groups.")
        if self.config.needs_map:
            self._use(self._map or train_map(stages, self.samples.X, self.config.shape))
        options = self._choose_groups(stages) if self.config.groups == "auto" else {}
        groups = self.objective.groups
        if groups in (1, len(self.objective.points)):
            options["max_generations"] = 0  # there is only one such grouping
        elif self.objective.is_large and stages.evaluations_left > 1:
            options = self._search_in_haste(stages, options)
        return stages.search(self, label=f"{groups} group{'s' * (groups > 1)}", **options)

    def predictor(self, result: ef.Result) -> Groups:
        groups = self.objective.groups
        centres = means(self.objective.points, result.best, groups) + self._origin
        if not (self._map and self.config.of_neurons):
            return Groups(centres, np.arange(groups))
        owners = nearest(self._map.neurons, centres)[0]
        owners[self._live_neurons] = result.best
        return Groups(self._map.neurons, owners)

    def findings(self, result: ef.Result) -> Findings:
        if self._found is None or self._found[0] is not result.best:
            model = self.predictor(result)
            labels = model.predict(self.samples.X) if self.config.of_neurons else result.best
            rest = self.objective.smallest, self._curve, self._most_groups, self._seed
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
            if objective.near is not None:
                pulls = class_metrics.pulls(
                    objective.metric, objective.near, found.labels, found.groups
                )
                owners = pulls.argmax(axis=0)
            yield panels.painted_map(found, self._map, owners)
        yield panels.sizes(found)

    def _pose(self, points: Floats, things: str) -> None:
        """Make these points the ones to group, if they can be."""
        config, distinct = self.config, count_distinct(points)
        most = min(distinct, len(points) // (config.min_size or 1))
        groups = 1 if config.groups == "auto" else config.groups
        if groups > distinct:
            raise ef.UsageError(
                f"{groups:,} groups need as many different {things}, and there are only "
                f"{distinct:,} (n_samples={len(self.samples)}). Ask for fewer groups."
            )
        if groups > most:
            raise ef.UsageError(
                f"{len(points):,} rows are too few for min_size={config.min_size:,} with "
                f"groups={config.groups}. Lower either."
            )
        # A silhouette needs a group of more than one row.
        self._most_groups = min(config.max_groups, most, len(self.samples) - 1)
        if config.groups == "auto" and self._most_groups > 1:
            groups = 2
        self.objective = Objective(
            points, groups, config.metric, min_size=config.min_size, bare=config.bare
        )

    def _use(self, trained: Map) -> None:
        self._map = trained
        if not self.config.of_neurons:
            self._score_on(trained.neurons)
            return
        # Neurons that no row is nearest to could make a group without rows.
        hits = nearest(self.samples.X, trained.neurons)[0]
        self._live_neurons, self._neuron_of_row = np.unique(hits, return_inverse=True)
        self._pose(trained.neurons[self._live_neurons] - self._origin, "neurons with rows")

    def _score_on(self, neurons: Floats) -> None:
        if len(self.samples) * len(neurons) > MOST_CLOSENESSES:
            raise ef.UsageError(
                f"A class metric allows {MOST_CLOSENESSES:,} rows × neurons, not "
                f"{len(self.samples):,} × {len(neurons):,}. Use a smaller map, or the metric sse."
            )
        near = class_metrics.closeness(self.samples.X, neurons)
        self.objective = replace(self.objective, near=near)

    def _choose_groups(self, stages: ef.Stages) -> dict[str, Any]:
        """Try each number, on half of the budget. Gives the options to go on from the best."""
        whole, found = self.objective, {}
        needs_all = self.config.of_neurons or bool(
            {"constraints", "equalities"} & stages.asked.keys()
        )
        most_rows = len(whole.points) if needs_all else TRIAL_ROWS
        rows = some_rows(len(whole.points), most_rows, np.random.default_rng(self._seed))
        sample = whole.on(rows)
        self._most_groups = min(self._most_groups, count_distinct(sample.points))
        once = first_copies(self.samples if self.config.of_neurons else self.samples[rows])
        numbers = range(2, self._most_groups + 1)
        for done, groups in enumerate(numbers):
            if stages.evaluations_left < 2:
                break
            trial = self._stage(replace(sample, groups=groups, phase="trial"))
            share = 1 / (2 * len(numbers) - done)
            found[groups] = stages.search(trial, share=share, label=f"trying {groups} groups").best
            self._curve[groups] = self._silhouette(sample.points, found[groups], once)
        if not found:
            return {}
        groups = max(self._curve, key=self._curve.__getitem__)
        self.objective = replace(whole, groups=groups)
        start = nearest(whole.points, means(sample.points, found[groups], groups))[0]
        start[rows] = found[groups]
        return {"initial": self.encoding().repair(start[None])}

    def _search_in_haste(self, stages: ef.Stages, options: dict[str, Any]) -> dict[str, Any]:
        """Gives the options to polish what it has found."""
        hasty = self._stage(replace(self.objective, phase="hasty"))
        if "stop_at" in stages.asked:
            options = options | {"stop_at": stages.asked["stop_at"]}
        label = f"{self.objective.groups} groups, roughly"
        found = stages.search(hasty, share=HASTY_SHARE, label=label, **options)
        self.objective = replace(self.objective, phase="polish")
        return {"initial": [found.best, *found.population]}

    def _stage(self, objective: Objective) -> Self:
        stage = self.variant(groups=objective.groups)
        stage._is_stage, stage.objective = True, objective
        return stage

    def _silhouette(self, points: Floats, labels: Ints, once: Mask) -> float:
        if self.config.of_neurons:  # it is the rows' groups that should stand apart
            points, labels = self.samples.X, labels[self._neuron_of_row]
        return robust_silhouette(points[once], labels[once], np.random.default_rng(self._seed))


def _origin(X: Floats) -> Floats:
    """The point nearest to 0 within the columns' ranges. Measuring from it loses no digit."""
    low, high = X.min(axis=0), X.max(axis=0)
    if not np.abs((low, high)).max() <= LARGEST or 0 < (high - low).max() < LEAST_RANGE:
        raise ef.UsageError(
            f"The values must be numbers within ±{LARGEST:g} that range over more than "
            f"{LEAST_RANGE:g}. Change their unit."
        )
    origin: Floats = np.clip(0.0, low, high)
    return origin
