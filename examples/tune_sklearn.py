"""Tune a scikit-learn model. A Record mixes kinds of values, and decodes to a dict."""

from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import evoframe as ef

X, y = load_wine(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

space = ef.Record(
    C=ef.Reals(0.01, 100, log=True),
    gamma=ef.Reals(0.0001, 1, log=True),
    kernel=ef.Choice(["rbf", "poly", "sigmoid"]),
    degree=ef.Integers(2, 4),
)


def model(settings):
    return make_pipeline(StandardScaler(), SVC(**settings))


def accuracy(settings):
    return cross_val_score(model(settings), X_train, y_train, cv=3).mean()


result = ef.maximize(accuracy, space, population=12, max_evaluations=60, seed=1)
print(result.best)
print(f"test accuracy {model(result.best).fit(X_train, y_train).score(X_test, y_test):.3f}")
