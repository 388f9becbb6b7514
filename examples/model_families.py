"""Tune across scikit-learn's model families. Each branch of a OneOf has its own settings."""

from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import evoframe as ef

X, y = load_wine(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

FAMILIES = {"svm": SVC, "knn": KNeighborsClassifier, "tree": DecisionTreeClassifier}
space = ef.OneOf(
    svm=ef.Record(C=ef.Reals(0.01, 100, log=True), gamma=ef.Reals(0.0001, 1, log=True)),
    knn=ef.Record(
        n_neighbors=ef.Integers(1, 31, log=True, step=2), weights=ef.Choice(["uniform", "distance"])
    ),
    tree=ef.Record(max_depth=ef.Integers(1, 8), random_state=ef.Integers(0, 0)),
)


def model(family, settings):
    return make_pipeline(StandardScaler(), FAMILIES[family](**settings))


def accuracy(candidate):
    return cross_val_score(model(*candidate), X_train, y_train, cv=3).mean()


result = ef.maximize(accuracy, space, max_evaluations=100, seed=1)
print(result.best)
print(f"test accuracy {model(*result.best).fit(X_train, y_train).score(X_test, y_test):.3f}")
