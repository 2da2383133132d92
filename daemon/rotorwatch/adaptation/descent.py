"""The optimiser that stands in for the papers' gradient descent."""

from collections.abc import Callable

from scipy.optimize import minimize

from rotorwatch.arrays import Floats


def descend(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, steps: int
) -> Floats:
    """Minimise by L-BFGS a function of a matrix that returns its value and its gradient."""

    def flat(values: Floats) -> tuple[float, Floats]:
        value, gradient = objective(values.reshape(start.shape))
        return value, gradient.ravel()

    result = minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": steps})
    end: Floats = result.x.reshape(start.shape)
    return end
