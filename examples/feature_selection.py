"""Select 4 of the 30 features of a tumour. A Subset keeps to four without a constraint."""

from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score, train_test_split

import evoframe as ef

data = load_breast_cancer()
X_train, X_test, y_train, y_test = train_test_split(data.data, data.target, random_state=0)
model = LinearDiscriminantAnalysis()


def log_loss(columns):
    return -cross_val_score(
        model, X_train[:, columns], y_train, cv=3, scoring="neg_log_loss"
    ).mean()


columns = ef.minimize(log_loss, ef.Subset(30, 4), max_evaluations=400, seed=1).best
print(", ".join(data.feature_names[columns]))
model.fit(X_train[:, columns], y_train)
print(f"test accuracy {model.score(X_test[:, columns], y_test):.3f}")
