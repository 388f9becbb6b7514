"""Quadratic models of scattered values around a point, and their minimum in a trust region."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Floats

REMAINDERS = (1e-8, 1e-4, 1e-2, 1.0, 100.0)
"""Possible variances of what no quadratic explains. The most likely one is used."""
LINEAR_VARIANCE, ISOTROPIC_VARIANCE = 1e3, 1.0
"""The prior variances of the gradient and of an isotropic Hessian. Any other curvature has 1."""


@dataclass(frozen=True)
class Quadratics:
    """A row for each function: its value, gradient and Hessian at the origin."""

    values: Floats
    gradients: Floats
    hessians: Floats

    @classmethod
    def fit(cls, offsets: Floats, values: Floats) -> "Quadratics":
        """Fit a quadratic to each column of values. The first offset is the origin.

        This is Powell's minimum Frobenius norm model, in its dual form. It need not interpolate: it
        may miss a point by a Taylor remainder, which grows with the cube of the distance.
        """
        from scipy.linalg import cho_factor, cho_solve

        size, differences = offsets.shape[1], values[1:] - values[0]
        distances = np.linalg.norm(offsets[1:], axis=1).clip(1e-30)
        unit = np.sort(distances)[min(2 * size, len(distances)) - 1]
        points, squares = offsets[1:] / unit, (distances / unit) ** 2
        products = points @ points.T
        exact = (
            LINEAR_VARIANCE * products
            + products**2
            + ISOTROPIC_VARIANCE * np.outer(squares, squares)
        )
        fits = []
        for share in REMAINDERS:
            kernel = exact + np.diag(share * squares**3 + 1e-11 * exact.diagonal() + 1e-30)
            factor = cho_factor(kernel, check_finite=False)
            weights = cho_solve(factor, differences, check_finite=False)
            misfit = len(differences) / 2 * np.log(abs(differences[:, 0] @ weights[:, 0]) + 1e-300)
            fits.append((misfit + np.log(factor[0].diagonal()).sum(), weights))
        weights = min(fits, key=lambda fit: fit[0])[1].T
        hessians = (weights[:, None] * points.T) @ points
        hessians += ISOTROPIC_VARIANCE * (weights @ squares)[:, None, None] * np.eye(size)
        return cls(values[0], LINEAR_VARIANCE * weights @ points / unit, 2 * hessians / unit**2)

    def along(self, axes: Floats) -> "Quadratics":
        """The same functions in the basis whose vectors are the columns of `axes`."""
        return Quadratics(self.values, self.gradients @ axes, axes.T @ self.hessians @ axes)


def solve_subproblem(models: Quadratics, radius: float, axes: Floats, centre: Floats) -> Floats:
    """The step that minimises the first model while the others stay at 0 or less.

    It is no longer than `radius`, and `centre + axes @ step` lies in the unit cube.
    """
    from scipy.optimize import minimize

    size = len(centre)
    models, axes = models.along(radius * np.eye(size)), radius * axes
    # The trust region and the bounds are written as further quadratic constraints.
    values = np.concatenate(([0], models.values[1:], [-1], -centre, centre - 1))
    gradients = np.vstack((models.gradients, np.zeros(size), -axes, axes))
    hessians = np.concatenate((models.hessians, [2 * np.eye(size)]))
    curved = len(hessians)
    scales = np.abs(gradients).max(axis=1) + 1e-200
    scales[:curved] += np.abs(hessians).max(axis=(1, 2))

    def scaled_gradients(step: Floats) -> Floats:
        total = gradients.copy()
        total[:curved] += hessians @ step
        return np.asarray(total / scales[:, None])

    def scaled_values(step: Floats) -> Floats:
        return np.asarray(
            (values + gradients @ step / 2) / scales + scaled_gradients(step) @ step / 2
        )

    found = minimize(
        lambda step: scaled_values(step)[0],
        np.zeros(size),
        jac=lambda step: scaled_gradients(step)[0],
        method="SLSQP",
        constraints={
            "type": "ineq",
            "fun": lambda step: -scaled_values(step)[1:],
            "jac": lambda step: -scaled_gradients(step)[1:],
        },
        options={"maxiter": 40, "ftol": 1e-12},
    )
    step = np.nan_to_num(found.x)
    return np.asarray(radius * step / max(np.linalg.norm(step), 1))
