"""Noiseless test functions that stand for expensive simulators, each with the ranges of its inputs.

The first six are defined in Surjanovic and Bingham's Virtual Library of Simulation Experiments.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from scipy.stats import qmc
from workloads import Array


@dataclass(frozen=True)
class Simulator:
    function: Callable[..., Array]
    ranges: Sequence[tuple[float, float]]

    def run(self, unit: Array) -> tuple[Array, Array]:
        """The inputs and the output at these points of the unit cube."""
        X = qmc.scale(unit, *np.transpose(self.ranges))
        return X, self.function(*X.T)

    def design(self, rows: int, seed: int) -> tuple[Array, Array]:
        return self.run(qmc.LatinHypercube(len(self.ranges), seed=seed).random(rows))

    def test(self, rows: int = 2000) -> tuple[Array, Array]:
        return self.run(np.random.default_rng(1000).random((rows, len(self.ranges))))


def borehole(rw: Array, r: Array, Tu: Array, Hu: Array, Tl: Array, Hl: Array, L: Array, Kw: Array) -> Any:
    spread = log(r / rw)
    return 2 * pi * Tu * (Hu - Hl) / (spread * (1 + 2 * L * Tu / (spread * rw**2 * Kw) + Tu / Tl))


def piston(M: Array, S: Array, V0: Array, k: Array, P0: Array, Ta: Array, T0: Array) -> Any:
    gas = P0 * V0 * Ta / T0
    A = P0 * S + 19.62 * M - k * V0 / S
    V = S / (2 * k) * (sqrt(A**2 + 4 * k * gas) - A)
    return 2 * pi * sqrt(M / (k + S**2 * gas / V**2))


def wing_weight(
    Sw: Array,
    Wfw: Array,
    A: Array,
    sweep: Array,
    q: Array,
    taper: Array,
    tc: Array,
    Nz: Array,
    Wdg: Array,
    Wp: Array,
) -> Any:
    c = cos(np.radians(sweep))
    planform = Sw**0.758 * (A / c**2) ** 0.6 * taper**0.04 * (100 * tc / c) ** -0.3
    return 0.036 * planform * Wfw**0.0035 * q**0.006 * (Nz * Wdg) ** 0.49 + Sw * Wp


def ishigami(a: Array, b: Array, c: Array) -> Any:
    return sin(a) + 7 * sin(b) ** 2 + 0.1 * c**4 * sin(a)


def branin(a: Array, b: Array) -> Any:
    return (b - 5.1 * a**2 / (4 * pi**2) + 5 * a / pi - 6) ** 2 + 10 * (1 - 1 / (8 * pi)) * cos(a) + 10


def robot_arm(*inputs: Array) -> Any:
    angles = np.cumsum(inputs[:4], axis=0)
    return np.abs(np.sum(np.array(inputs[4:]) * exp(1j * angles), axis=0))


STANDARD = {
    "borehole": Simulator(
        borehole,
        [
            (0.05, 0.15),
            (100, 50000),
            (63070, 115600),
            (990, 1110),
            (63.1, 116),
            (700, 820),
            (1120, 1680),
            (9855, 12045),
        ],
    ),
    "piston": Simulator(
        piston,
        [(30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000), (90000, 110000), (290, 296), (340, 360)],
    ),
    "wing weight": Simulator(
        wing_weight,
        [
            (150, 200),
            (220, 300),
            (6, 10),
            (-10, 10),
            (16, 45),
            (0.5, 1),
            (0.08, 0.18),
            (2.5, 6),
            (1700, 2500),
            (0.025, 0.08),
        ],
    ),
    "ishigami": Simulator(ishigami, [(-pi, pi)] * 3),
    "branin": Simulator(branin, [(-5, 10), (0, 15)]),
    "robot arm": Simulator(robot_arm, [(0, 2 * pi)] * 4 + [(0, 1)] * 4),
}


def resonance(frequency: Array, stiffness: Array, mass: Array, damping: Array) -> Any:
    """The real part of a damped oscillator's receptance."""
    return (1 / (stiffness - mass * frequency**2 + 1j * damping * frequency)).real


def beam_margin(width: Array, height: Array, side_load: Array, top_load: Array, modulus: Array) -> Any:
    """How far a cantilever's tip stays within its allowed deflection."""
    return 2.25 - 4e6 / (modulus * width * height) * np.hypot(top_load / height**2, side_load / width**2)


def heat_balance(flux: Array, emissivity: Array, convection: Array, wall: Array, air: Array) -> Any:
    return flux - 5.67e-8 * emissivity * (wall**4 - air**4) - convection * (wall - air) ** 1.25


def step_response(time: Array, frequency: Array, damping: Array) -> Any:
    return exp(-damping * frequency * time) * cos(frequency * sqrt(1 - damping**2) * time)


def crank(angle: Array, radius: Array, rod: Array, offset: Array) -> Any:
    """The speed of an offset slider-crank."""
    height = radius * sin(angle) - offset
    return -radius * (sin(angle) + height * cos(angle) / sqrt(rod**2 - height**2))


def reaction(
    temperature: Array, time: Array, first: Array, second: Array, energy: Array, price: Array
) -> Any:
    """The profit from the middle product of two reactions in a row."""
    speed = exp(-energy * (1 / temperature - 1 / 350))
    forming, decaying = first * speed, second * speed**1.5
    return price * (exp(-forming * time) - exp(-decaying * time)) * forming / (decaying - forming) - 0.6


# These show whether the defaults carry over, so never tune on them. Their outputs have both signs.
HELD_OUT = {
    "resonance": Simulator(resonance, [(0.5, 1.5), (0.8, 1.2), (0.8, 1.2), (0.4, 0.8)]),
    "beam margin": Simulator(beam_margin, [(2, 3), (3, 4.5), (300, 700), (800, 1200), (2.6e7, 3.2e7)]),
    "heat balance": Simulator(heat_balance, [(2e3, 8e3), (0.2, 0.9), (1, 4), (350, 650), (270, 310)]),
    "step response": Simulator(step_response, [(0, 3), (1, 2), (0.1, 0.7)]),
    "crank": Simulator(crank, [(0, 2 * pi), (0.8, 1.2), (2.5, 4), (-0.4, 0.4)]),
    "reaction": Simulator(reaction, [(330, 370), (0.5, 3), (1, 2), (0.1, 0.3), (2e3, 4e3), (0.8, 1.2)]),
}


# A curve has a row for each run, and a column for each of these points.
POINTS = np.linspace(0, 1, 200)


def ringing(frequency: Array, damping: Array, amplitude: Array, phase: Array) -> Any:
    return (
        amplitude[:, None]
        * exp(-np.outer(damping, POINTS))
        * sin(np.outer(frequency, POINTS) + phase[:, None])
    )


def decay(amplitude: Array, rate: Array, phase: Array) -> Any:
    return amplitude[:, None] * exp(-np.outer(rate, POINTS)) * cos(6 * POINTS + phase[:, None])


def spectral_line(height: Array, center: Array, width: Array, slope: Array) -> Any:
    return height[:, None] / (1 + ((POINTS - center[:, None]) / width[:, None]) ** 2) + np.outer(
        slope, POINTS
    )


CURVES = {
    "ringing": Simulator(ringing, [(5, 10), (0.5, 2.5), (0.5, 1.5), (-0.5, 0.5)]),
    "decay": Simulator(decay, [(0, 1), (0, 3), (0, 1)]),
    "spectral line": Simulator(spectral_line, [(1, 2), (0.3, 0.7), (0.08, 0.18), (0, 1)]),
}
