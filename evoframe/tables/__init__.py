"""Read a user's table, and turn its columns into a feature matrix and a target."""

from evoframe.core.safe import csv_text
from evoframe.tables.choice import choose_inputs
from evoframe.tables.column import Column
from evoframe.tables.gaps import Gaps
from evoframe.tables.inputs import Inputs, Source
from evoframe.tables.kinds import as_words
from evoframe.tables.options import ReadOptions
from evoframe.tables.reading import read_table
from evoframe.tables.table import Table
from evoframe.tables.target import Target

__all__ = [
    "Column",
    "Gaps",
    "Inputs",
    "ReadOptions",
    "Source",
    "Table",
    "Target",
    "as_words",
    "choose_inputs",
    "csv_text",
    "read_table",
]
