"""AUC and log loss on business tables, compared with scikit-learn's usual first choices."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import evoframe as ef
from common import data_file, verdict

TABLES = {
    "churn.csv": "churn",
    "credit.csv": "Status",
    "raw/titanic.csv": "Survived",
    "diabetes.csv": "class",
    "cancer.csv": "class",
}
CLASSIFIERS = "weights", "epnet", "svm", "rbf", "lvq"


def peers():
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    inputs = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        remainder=numbers,
    )
    return {
        "logistic regression": make_pipeline(inputs, LogisticRegression(max_iter=1000)),
        "boosted trees": HistGradientBoostingClassifier(random_state=0),
    }


def aucs(name, target, seed):
    """The mean 5-fold AUC of `weights`, and of each peer on the same folds and columns."""
    with tempfile.TemporaryDirectory() as out:
        result = ef.run("weights", data=data_file(name), target=target, folds=5, seed=seed, out=out)
        tested = pd.read_csv(Path(out, "test_predictions.csv"))
    table = pd.read_csv(data_file(name), na_values="?").iloc[tested["row"] - 1]
    X = table[list(dict.fromkeys(source.column for source in result.model.inputs.sources))]
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    last = result.model.classes[-1]
    y = table[target].astype(str) == last
    ours = [
        roc_auc_score(own["actual"].astype(str) == last, own[f"probability_{last}"])
        for _, own in tested.groupby("fold")
    ]
    folds = PredefinedSplit(tested["fold"])
    theirs = {
        peer: cross_val_score(model, X, y, cv=folds, scoring="roc_auc").mean()
        for peer, model in peers().items()
    }
    return {"weights": np.mean(ours), **theirs}


def ranking(seeds=(0, 1, 2)):
    rows = {
        name: pd.DataFrame([aucs(name, target, seed) for seed in seeds]).mean()
        for name, target in TABLES.items()
    }
    table = pd.DataFrame(rows).T
    print(table.round(4).to_string(), flush=True)
    ours, best = table["weights"].mean(), table.drop(columns="weights").max(axis=1).mean()
    measured = f"{ours:.4f}; the better peer on each table: {best:.4f}"
    verdict("mean AUC of weights", measured, "at most 0.005 below", ours >= best - 0.005)


def log_losses():
    for problem in CLASSIFIERS:
        runs = [ef.run(problem, data=data_file(n), target=t, seed=0) for n, t in TABLES.items()]
        pairs = [(r.metrics["test_log_loss"], r.metrics["baseline_log_loss"]) for r in runs]
        measured = ", ".join(f"{ours:.3f} ({baseline:.3f})" for ours, baseline in pairs)
        met = all(ours < baseline for ours, baseline in pairs)
        verdict(f"test log loss of {problem}", measured, "below the baseline's, in brackets", met)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    ranking()
    log_losses()
