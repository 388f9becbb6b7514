"""A plugin with an instance file. Install this folder, then: evoframe run routing stops.csv"""

from pathlib import Path

import numpy as np
from pydantic import Field, PositiveFloat

import evoframe as ef
from evoframe.tables import read_table


class RoutingConfig(ef.Config):
    stops: Path = Field(description="A table of name, x, y and demand; the depot comes first")
    capacity: PositiveFloat = Field(20, description="The most that one van can carry")


class Routing(ef.Problem[RoutingConfig]):
    """Send vans from a depot to every stop, over the least distance."""

    name = "routing"

    def prepare(self, rng):
        table = read_table(self.config.stops)
        columns = [table.column(name) for name in ("name", "x", "y", "demand")]
        for column in columns:
            if column.missing.any():
                column.refuse(column.missing, "is missing", "Fill it in.")
        self.names = columns[0].text()
        x, y, self.demand = (column.numbers() for column in columns[1:])
        if table.rows < 3 or self.demand[0] != 0:
            raise ef.UsageError("List the depot first, with a demand of 0, then two stops or more.")
        if (invalid := (self.demand < 0) | (self.demand > self.config.capacity)).any():
            columns[3].refuse(invalid, "does not fit a van", "Correct it, or raise --capacity.")
        self.distance = np.hypot(x[:, None] - x, y[:, None] - y)

    def encoding(self):
        return ef.Permutation(len(self.names) - 1)

    def evaluate_one(self, order):
        return sum(map(self._length, self._routes(order)))

    def present(self, order):
        return [
            {
                "van": van,
                "load": self.demand[route].sum(),
                "distance": round(self._length(route), 1),
                "stops": self.names[route],
            }
            for van, route in enumerate(self._routes(order), 1)
        ]

    def _routes(self, order):
        """The stops are visited in this order, and a new van takes over when one is full."""
        routes, room = [], -1
        for stop in order + 1:
            if self.demand[stop] > room:
                routes.append([])
                room = self.config.capacity
            routes[-1].append(stop)
            room -= self.demand[stop]
        return routes

    def _length(self, route):
        return self.distance[[0, *route], [*route, 0]].sum()


@ef.hookimpl
def evoframe_problems():
    return [Routing]
