"""Base classes and helpers for problems that learn from a table.

The scikit-learn base classes are in `evoframe.learn.estimators`.
"""

from evoframe.lazy import lazy_exports
from evoframe.learn.calibration import Calibration, Scored, held_out_scores, scores_on
from evoframe.learn.config import ShapeOption, SupervisedConfig, TableConfig
from evoframe.learn.identifiers import as_spelt, beside
from evoframe.learn.model import Predictor, TableModel
from evoframe.learn.norms import NORMS, Norm, NormName, NormOption, check_norm, score_by, softmax
from evoframe.learn.panels import shares_panel
from evoframe.learn.problem import TableProblem
from evoframe.learn.samples import Samples, Scaler, tamed
from evoframe.learn.scatter import points_panel
from evoframe.learn.splits import folds, hold_out
from evoframe.learn.supervised import SupervisedProblem
from evoframe.learn.terms import Terms, written

__all__ = [
    "NORMS",
    "Calibration",
    "Norm",
    "NormName",
    "NormOption",
    "Predictor",
    "Samples",
    "Scaler",
    "Scored",
    "ShapeOption",
    "SupervisedConfig",
    "SupervisedProblem",
    "TableConfig",
    "TableModel",
    "TableProblem",
    "Terms",
    "as_spelt",
    "beside",
    "check_norm",
    "folds",
    "held_out_scores",
    "hold_out",
    "lazy_exports",
    "points_panel",
    "score_by",
    "scores_on",
    "shares_panel",
    "softmax",
    "tamed",
    "written",
]
