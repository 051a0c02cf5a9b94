"""A peer for tables with few columns: one Gaussian with a full covariance, fitted by EM."""

import numpy as np


def fill(table: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table with each NaN replaced by its conditional mean, and the conditional covariances' sum."""
    holes, size = np.isnan(table), len(mean)
    precision, centred = np.linalg.inv(covariance), np.where(holes, 0, table - mean)
    pulls, counts, spread = centred @ precision, holes.sum(axis=1), np.zeros(size * size)
    for count in np.unique(counts[counts > 0]):  # Rows with equally many holes are solved together.
        rows = np.flatnonzero(counts == count)[:, None]
        columns = np.nonzero(holes[rows[:, 0]])[1].reshape(-1, count)
        cells = columns[:, :, None] * size + columns[:, None]
        conditional = np.linalg.inv(precision.ravel()[cells])
        centred[rows, columns] = -np.einsum("nij,nj->ni", conditional, pulls[rows, columns])
        spread += np.bincount(cells.ravel(), conditional.ravel(), size * size)
    return centred + mean, spread.reshape(size, size)


def complete_by_em(table: np.ndarray, n_iter: int) -> np.ndarray:
    """The filled table, starting from equal correlations between all columns."""
    mean, deviations = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
    covariance = np.outer(deviations, deviations) * (0.3 + 0.7 * np.eye(len(mean)))
    for _ in range(n_iter):
        filled, spread = fill(table, mean, covariance)
        mean, covariance = filled.mean(axis=0), np.cov(filled.T, bias=True) + spread / len(table)
    return fill(table, mean, covariance)[0]
