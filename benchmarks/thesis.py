"""Reruns the experiments of Tio's thesis, and prints the tables of docs/thesis.md."""

import argparse
import math
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean, median

import thesis_experiments as experiments
from thesis_experiments import DAX_GOALS, WAVEFORM_GOAL, Runs
from thesis_plots import draw, median_seconds, reaching
from workloads import NoData

from marquardt import Run

# The thesis's seconds, from its Tables 4.4, 4.7 and 4.9. The slowest, which its ratios refer to, is last.
_SOLVERS = [*experiments.BATCH, "incremental-levenberg", "steepest-descent", "incremental-descent"]
LYMPHOGRAPHY = dict(zip(_SOLVERS, [44.79, 43.74, 103.57, 117.17, 474.60, 1088.66, 1250.91], strict=True))
WAVEFORM = dict(zip(_SOLVERS, [767.63, 772.26, 5318.88, 5585.94, 39123.27], strict=False))
FINANCIAL = dict(zip(_SOLVERS, [1318.06, 1334.15, 44781.97, 41725.25, 106862.78], strict=False))


def print_table(title: str, rows: Iterable[dict[str, str]]) -> None:
    cells = list(rows)
    print(f"\n## {title}\n")
    for line in [cells[0], ["---"] * len(cells[0]), *(row.values() for row in cells)]:
        print("|", " | ".join(line), "|", flush=True)


def successes(runs: list[Run]) -> int:
    """Without a goal, every run counts."""
    return sum(run.reached is not False for run in runs)


def cost(runs: list[Run]) -> float:
    """Seconds for each success; with none, a lower bound."""
    return sum(run.seconds for run in runs) / max(successes(runs), 1)


def speeds(found: Runs, published: dict[str, float]) -> Iterable[dict[str, str]]:
    *_, slowest = published
    for solver, seconds in published.items():
        runs = found[solver]
        bound = "" if successes(found[slowest]) or solver == slowest else ">"
        speed = float(f"{cost(found[slowest]) / cost(runs):.2g}")
        row = {
            "Solver": f"`{solver}`",
            "Thesis's speed": f"{published[slowest] / seconds:.1f}",
            "Our speed": f"{bound}{speed:g}" if successes(runs) else "-",
            "Mean ms": f"{1e3 * fmean(run.seconds for run in runs):.1f}",
            "Iterations": f"{fmean(run.iterations for run in runs):.0f}",
        }
        if runs[0].reached is not None:
            row["Reached"] = f"{successes(runs)} of {len(runs)}"
        if tests := [run.test_score for run in runs if run.test_score is not None]:
            row |= {
                "Training": f"{fmean(run.training_score for run in runs):.1%}",
                "Test": f"{fmean(tests):.1%}",
            }
        yield row


def times_to_goals(found: Runs) -> Iterable[dict[str, str]]:
    for solver, runs in found.items():
        times = {f"{goal:.2e}": median_seconds(runs, goal) for goal in DAX_GOALS}
        cells = {goal: f"{1e3 * time:.1f}" if math.isfinite(time) else "-" for goal, time in times.items()}
        yield {"Solver": f"`{solver}`"} | cells


def iteration_ratios(problems: dict[str, tuple[Runs, list[float]]]) -> Iterable[dict[str, str]]:
    for name, (found, goals) in problems.items():
        for goal in goals:
            powell, bfgs = (
                [reaching(run, goal) for run in found[solver]] for solver in ("cg-powell", "bfgs")
            )
            pairs = [(ours, theirs) for ours, theirs in zip(powell, bfgs, strict=True) if ours and theirs]
            yield {
                "Problem": name,
                "Goal": f"{goal:.2e}",
                "`cg-powell`": _iterations(powell),
                "`bfgs`": _iterations(bfgs),
                "Ratio": f"{median(ours / theirs for ours, theirs in pairs):.2f}" if pairs else "-",
                "Evaluations an iteration": " and ".join(_effort(runs) for runs in found.values()),
            }


def _effort(runs: list[Run]) -> str:
    return f"{sum(run.evaluations for run in runs) / sum(run.iterations for run in runs):.1f}"


def _iterations(counts: list[int | None]) -> str:
    reached = [count for count in counts if count is not None]
    misses = f" ({len(counts) - len(reached)} missed)" if None in counts else ""
    return (f"{median(reached):.0f}" if reached else "-") + misses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, help="by default 10, and 5 for waveform and DAX")
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="also draw the two figures there")
    arguments = parser.parse_args()
    many, few = arguments.seeds or 10, arguments.seeds or 5
    try:
        print_table("Lymphography", speeds(experiments.lymphography(many), LYMPHOGRAPHY))
        print_table("Lymphography, patience 50", speeds(experiments.lymphography(many, 50), LYMPHOGRAPHY))
        print_table("Waveform", speeds(experiments.waveform(few), WAVEFORM))
        print_table("Waveform, to a goal", speeds(experiments.waveform(few, WAVEFORM_GOAL), WAVEFORM))
        dax = experiments.dax(few)
        print_table("DAX", speeds(dax, FINANCIAL))
        print_table("DAX: median ms to each goal", times_to_goals(dax))
        print_table(
            "Iterations of conjugate gradients and BFGS", iteration_ratios(experiments.powell_and_bfgs(many))
        )
    except NoData as reason:
        print(f"skipped: {reason}")
        return
    if arguments.plots:
        draw(dax, arguments.plots)


if __name__ == "__main__":
    main()
