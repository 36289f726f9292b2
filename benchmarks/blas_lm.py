"""Levenberg-Marquardt on BLAS: our stated baseline for MATLAB's `trainlm`.

The analytic Jacobian is built in panels and multiplied by `syrk`; the damping is Nielsen's; the dual form
is used when weights outnumber residuals.
"""

import itertools
import time

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve, get_blas_funcs
from workloads import Array

PANEL_ROWS = 1024


class BlasLM:
    def __init__(self, sizes: list[int], dtype: type, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.shapes = [(inputs + 1, units) for inputs, units in itertools.pairwise(sizes)]
        layers = [random.uniform(-1, 1, shape).ravel() * np.sqrt(6 / sum(shape)) for shape in self.shapes]
        self.weights: Array = np.concatenate(layers).astype(dtype)
        self.curve: list[tuple[float, float]] = []

    def layers(self, weights: Array) -> list[Array]:
        ends = np.cumsum([rows * units for rows, units in self.shapes])[:-1]
        return [part.reshape(shape) for part, shape in zip(np.split(weights, ends), self.shapes, strict=True)]

    def forward(self, weights: Array, X: Array) -> list[Array]:
        """The inputs and each layer's values."""
        values = [X]
        for index, layer in enumerate(self.layers(weights), start=1):
            sums = values[-1] @ layer[1:] + layer[0]
            values.append(sums if index == len(self.shapes) else np.tanh(sums))
        return values

    def predict(self, X: Array) -> Array:
        return self.forward(self.weights.astype(float), X)[-1]

    def jacobian(self, values: list[Array]) -> Array:
        """Weights by residuals, with the residuals contiguous so that every product runs along them."""
        rows, outputs = values[-1].shape
        dtype = self.weights.dtype
        matrix = np.empty((len(self.weights), outputs, rows), dtype)
        deltas: Array = np.broadcast_to(np.eye(outputs, dtype=dtype)[:, :, None], (outputs, outputs, rows))
        end = len(matrix)
        for index, layer in reversed(list(enumerate(self.layers(self.weights)))):
            sources = np.ascontiguousarray(values[index].T)
            block = matrix[end - layer.size : end].reshape(*layer.shape, outputs, rows)
            block[0] = deltas
            np.multiply(sources[:, None, None, :], deltas, out=block[1:])
            end -= layer.size
            if index:
                deltas = np.tensordot(layer[1:], deltas, 1) * (1 - sources**2)[:, None, :]
        return matrix.reshape(len(matrix), -1)

    def normal_equations(self, values: list[Array], residuals: Array) -> tuple[Array, Array, Array | None]:
        """The matrix to factor, the gradient, and in the dual form the Jacobian."""
        syrk, gemv = get_blas_funcs(("syrk", "gemv"), (self.weights,))
        if residuals.size < len(self.weights):
            J = self.jacobian(values).T
            return syrk(1.0, J), gemv(1.0, J, residuals.T.ravel(), trans=1), J
        matrix = np.zeros((len(self.weights),) * 2, self.weights.dtype, order="F")
        gradient = np.zeros_like(self.weights)
        for first in range(0, len(residuals), PANEL_ROWS):
            panel = slice(first, first + PANEL_ROWS)
            J = self.jacobian([layer[panel] for layer in values]).T
            matrix = syrk(1.0, J, beta=1.0, c=matrix, trans=1, overwrite_c=True)
            gradient += gemv(1.0, J, residuals[panel].T.ravel(), trans=1)
        return matrix, gradient, None

    def fit(self, X: Array, y: Array, goal: float, seconds: float) -> None:
        started = time.perf_counter()
        X, y = X.astype(self.weights.dtype), y.astype(self.weights.dtype)
        values = self.forward(self.weights, X)
        error, damping = float(((values[-1] - y) ** 2).sum(dtype=float)), None
        while error > goal * y.size and time.perf_counter() - started < seconds:
            residuals = values[-1] - y
            matrix, gradient, J = self.normal_equations(values, residuals)
            damping = damping or 1e-3 * float((matrix.diagonal() if J is None else (J**2).sum(axis=0)).max())
            for failures in range(1, 13):
                step = damped_step(matrix, damping, gradient if J is None else residuals.T.ravel())
                if step is not None:
                    step = step if J is None else step @ J
                    trial = self.forward(self.weights + step, X)
                    trial_error = float(((trial[-1] - y) ** 2).sum(dtype=float))
                    if trial_error < error:
                        break
                damping *= 2**failures
            else:
                return
            gain = (error - trial_error) / float(step @ (damping * step - gradient))
            damping *= max(1 / 3, 1 - (2 * gain - 1) ** 3)
            self.weights, values, error = self.weights + step, trial, trial_error
            self.curve.append((time.perf_counter() - started, error / y.size))


def damped_step(matrix: Array, damping: float, right_side: Array) -> Array | None:
    damped = matrix.copy(order="F")
    damped[np.diag_indices_from(damped)] += damping
    try:
        factor = cho_factor(damped, overwrite_a=True, check_finite=False)
    except LinAlgError:
        return None
    return np.asarray(-cho_solve(factor, right_side, check_finite=False))
