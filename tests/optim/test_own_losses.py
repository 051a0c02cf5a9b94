"""Plain objects as losses and penalties, and the solvers as a general toolkit."""

from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import nnls

from spectral_nb.optim import (
    ADMM,
    CVXPY,
    FISTA,
    L1Ball,
    L1Norm,
    LeastSquares,
    NonNegative,
    NuclearNorm,
    nuclear_regression,
)

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

rng = np.random.default_rng(0)
H, Y, WEIGHTS = rng.normal(size=(4, 9)), rng.normal(size=(7, 9)), rng.uniform(0.2, 2, size=(7, 9))

WEIGHTED = {
    "value": lambda residual: np.sum(WEIGHTS * residual**2),
    "gradient": lambda residual: 2 * WEIGHTS * residual,
    "prox": lambda residual, step: residual / (1 + 2 * step * WEIGHTS),
    "to_cvxpy": lambda residual: cp.sum(cp.multiply(WEIGHTS, cp.square(residual))),
}
RIDGE = {
    "value": lambda x: np.sum(x**2),
    "prox": lambda x, step: x / (1 + 2 * step),
    "to_cvxpy": cp.sum_squares,
}


def plugin(methods, without=None):
    return SimpleNamespace(**{name: method for name, method in methods.items() if name != without})


@pytest.mark.parametrize("loss", [None, plugin(WEIGHTED)], ids=["squares", "weighted"])
@pytest.mark.parametrize("penalty", [NuclearNorm(), L1Norm(), plugin(RIDGE)], ids=["nuclear", "l1", "ridge"])
def test_the_solvers_agree_on_any_loss_and_penalty(loss, penalty):
    optimum = nuclear_regression(H, Y, 2.0, solver="cvxpy", loss=loss, penalty=penalty).objective
    for solver in ("admm", "fista"):
        result = nuclear_regression(H, Y, 2.0, solver=solver, loss=loss, penalty=penalty)
        assert result.objective == pytest.approx(optimum, rel=1e-6)
        if hasattr(penalty, "dual_norm"):
            assert np.all(result.history["objective"] * (1 - result.history["gap"]) <= optimum * (1 + 1e-8))
        else:
            assert result.gap == np.inf


def test_a_penalty_that_is_not_a_norm_gives_the_closed_form():
    result = nuclear_regression(H, Y, 2.0, penalty=plugin(RIDGE), tol=1e-9)
    np.testing.assert_allclose(result.x, Y @ H.T @ np.linalg.inv(H @ H.T + 2 * np.eye(4)), atol=1e-7)


def test_admm_takes_a_loss_with_corners():
    ours = nuclear_regression(H, Y, 2.0, loss=L1Norm(), tol=1e-4, max_iter=5000)
    reference = nuclear_regression(H, Y, 2.0, loss=L1Norm(), solver="cvxpy")
    assert ours.objective == pytest.approx(reference.objective, rel=1e-4)


@pytest.mark.parametrize(
    ("role", "method", "solver"),
    [
        ("loss", "value", "admm"),
        ("loss", "prox", "admm"),
        ("loss", "gradient", "fista"),
        ("loss", "to_cvxpy", "cvxpy"),
        ("penalty", "value", "fista"),
        ("penalty", "prox", "admm"),
        ("penalty", "to_cvxpy", "cvxpy"),
    ],
)
def test_a_missing_method_is_named_before_any_is_called(role, method, solver):
    unreachable = dict.fromkeys(WEIGHTED, lambda *_: pytest.fail("the solver had already started"))
    with pytest.raises(TypeError, match=f"{role}.*{method}"):
        nuclear_regression(H, Y, 1.0, solver=solver, **{role: plugin(unreachable, without=method)})


def test_a_rank_cap_is_refused_with_a_plugin():
    with pytest.raises(ValueError, match="max_rank"):
        nuclear_regression(H, Y, 1.0, solver=ADMM(max_rank=2), penalty=L1Norm())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_step_that_diverges_is_an_error():
    with pytest.raises(FloatingPointError, match="Lower the step"):
        FISTA(step=10.0).minimize(LeastSquares(H, Y), L1Norm(), np.zeros((7, 4)))


@pytest.mark.parametrize("solver", [ADMM(tol=1e-8), FISTA(tol=1e-8), CVXPY()], ids=repr)
def test_non_negative_least_squares_is_scipys(solver):
    result = solver.minimize(LeastSquares(H, Y[0]), None, np.zeros(4), constraint=NonNegative())
    np.testing.assert_allclose(result.x, nnls(H.T, Y[0])[0], atol=1e-5)


@pytest.mark.parametrize("solver", [ADMM(), FISTA()], ids=repr)
def test_a_penalty_and_a_constraint_together(solver):
    arguments, ball = (LeastSquares(H, Y), L1Norm(), np.zeros((7, 4))), L1Ball(0.3, positive=True)
    result = solver.minimize(*arguments, constraint=ball)
    assert result.objective == pytest.approx(
        CVXPY().minimize(*arguments, constraint=ball).objective, rel=1e-5
    )
    assert result.x.min() >= 0 and result.x.sum(axis=1).max() <= 0.3 + 1e-12
