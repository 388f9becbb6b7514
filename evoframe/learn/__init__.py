"""What table problems share. The scikit-learn base classes are in `evoframe.learn.estimators`."""

from evoframe.lazy import lazy_exports
from evoframe.learn.config import ShapeOption, SupervisedConfig, TableConfig
from evoframe.learn.model import Predictor, TableModel
from evoframe.learn.norms import NORMS, Norm, NormName, NormOption, check_norm, score_by, softmax
from evoframe.learn.panels import shares_panel
from evoframe.learn.problem import SupervisedProblem, TableProblem
from evoframe.learn.samples import Samples, Scaler, tamed
from evoframe.learn.scatter import points_panel
from evoframe.learn.splits import folds, hold_out
from evoframe.learn.terms import Terms, written

__all__ = [
    "NORMS",
    "Norm",
    "NormName",
    "NormOption",
    "Predictor",
    "Samples",
    "Scaler",
    "ShapeOption",
    "SupervisedConfig",
    "SupervisedProblem",
    "TableConfig",
    "TableModel",
    "TableProblem",
    "Terms",
    "check_norm",
    "folds",
    "hold_out",
    "lazy_exports",
    "points_panel",
    "score_by",
    "shares_panel",
    "softmax",
    "tamed",
    "written",
]
