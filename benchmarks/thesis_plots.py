"""The thesis's Figures 4.3 and 4.4, drawn from our runs."""

import math
import statistics
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from thesis_experiments import DAX_GOALS, Runs

from marquardt import Run


def reaching(run: Run, goal: float) -> int | None:
    """The first iteration at or below the goal."""
    (iterations,) = (run.curve[:, 1] <= goal).nonzero()
    return int(iterations[0]) if len(iterations) else None


def median_seconds(runs: list[Run], goal: float) -> float:
    """The median time to a goal, in which a miss counts as infinite."""
    return statistics.median(
        math.inf if (iteration := reaching(run, goal)) is None else float(run.curve[iteration, 0])
        for run in runs
    )


def draw(dax: Runs, folder: Path) -> None:
    curves = _axes("Seconds", "Mean squared error", "DAX, 2-6-1, from one start")
    times = _axes("Goal for the mean squared error", "Median seconds", "DAX, all networks and seeds")
    for solver, runs in dax.items():
        curves.plot(*runs[0].curve.T, label=solver)
        times.plot(DAX_GOALS, [median_seconds(runs, goal) for goal in DAX_GOALS], ".-", label=solver)
    times.invert_xaxis()
    folder.mkdir(parents=True, exist_ok=True)
    for axes, name in [(curves, "thesis-error.png"), (times, "thesis-goals.png")]:
        figure = axes.get_figure(root=True)
        assert figure is not None
        figure.legend(loc="outside right center", frameon=False)
        figure.savefig(folder / name, dpi=80)


def _axes(across: str, up: str, title: str) -> Axes:
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    return figure.add_subplot(xlabel=across, ylabel=up, title=title, xscale="log", yscale="log")
