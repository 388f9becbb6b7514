"""What table problems share. The scikit-learn base classes are in `evoframe.learn.estimators`."""

from evoframe.lazy import lazy_exports
from evoframe.learn.config import SupervisedConfig, TableConfig
from evoframe.learn.model import Predictor, TableModel
from evoframe.learn.norms import NORMS, Norm, NormName, NormOption, score_by, softmax
from evoframe.learn.problem import SupervisedProblem, TableProblem
from evoframe.learn.samples import Samples, Scaler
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
    "SupervisedConfig",
    "SupervisedProblem",
    "TableConfig",
    "TableModel",
    "TableProblem",
    "Terms",
    "folds",
    "hold_out",
    "lazy_exports",
    "points_panel",
    "score_by",
    "softmax",
    "written",
]
