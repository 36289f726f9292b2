"""Times Marquardt and its peers to the same training loss, side by side, and prints the ratios."""

import argparse
import math
import statistics
import time
from dataclasses import dataclass
from functools import partial

import matplotlib.figure
from contenders import Contender, Run, ours, peers
from policy import parse_with_policy
from workloads import HELD_OUT, STANDARD, Array, NoData, Workload

LONGEST_RUN = 40.0
# A peer that takes this many times as long as the fastest so far is stopped: it cannot change the ratio.
HOPELESS = 1.5


@dataclass
class Result:
    seconds: float
    """The median over the seeds, in which a miss counts as infinite."""
    run: Run


def measure(contender: Contender, work: Workload, X: Array, y: Array, seeds: int, limit: float) -> Result:
    time.sleep(0.5)  # The threads of the contender before go on spinning for a while.
    contender(work, X[:4000], y[:4000], 0, 0.02)  # Imports and first calls are not the contender's speed.
    results: list[Result] = []
    for seed in range(seeds):
        run = contender(work, X, y, seed, limit)
        results.append(Result(run.seconds if work.loss(run.predicted, y) <= work.goal else math.inf, run))
        if 2 * sum(math.isinf(result.seconds) for result in results) > seeds:
            return results[-1]
    return sorted(results, key=lambda result: result.seconds)[seeds // 2]


def race(work: Workload, arguments: argparse.Namespace) -> dict[str, Result]:
    X, y = work.load()
    results = {
        "Marquardt": measure(partial(ours, solver=arguments.solver), work, X, y, arguments.seeds, LONGEST_RUN)
    }
    entrants = {name: peer for name, peer in peers(work, len(X)).items() if arguments.peers in name}
    limit = LONGEST_RUN
    for name in sorted(entrants, key=lambda name: name != work.favourite):
        results[name] = measure(entrants[name], work, X, y, arguments.seeds, limit)
        limit = min(limit, HOPELESS * results[name].seconds)
    return results


def plot(races: dict[Workload, dict[str, Result]], path: str) -> None:
    rows = math.ceil(len(races) / 3)
    figure = matplotlib.figure.Figure(figsize=(11, 2.7 * rows + 0.5), layout="constrained")
    names = list(dict.fromkeys(name for results in races.values() for name in results))
    lines = {}
    for index, (work, results) in enumerate(races.items(), start=1):
        axes = figure.add_subplot(rows, 3, index, title=work.name, xscale="log", yscale="log")
        axes.axhline(work.goal, color="gray", linestyle=":")
        for name, result in results.items():
            if result.run.curve:
                (lines[name],) = axes.plot(
                    *zip(*result.run.curve, strict=True), color=f"C{names.index(name)}"
                )
    figure.supxlabel("Seconds")
    figure.supylabel("Training loss; the goal is dotted")
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=len(lines), frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="names of workloads; by default the standard nine")
    parser.add_argument("--held-out", action="store_true", help="run the workloads that nothing was tuned on")
    parser.add_argument("--solver", default="auto")
    parser.add_argument("--peers", default="", help="run only the peers whose name contains this")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--plot", metavar="PNG", help="also draw loss against time")
    arguments = parse_with_policy(parser)
    chosen = [work for work in STANDARD + HELD_OUT if work.name in arguments.workloads]
    races, ratios = {}, []
    print("| Workload | Marquardt, ms | Fastest peer | Its time, ms | Ratio |\n|---|---|---|---|---|")
    for work in chosen or (HELD_OUT if arguments.held_out else STANDARD):
        try:
            races[work] = race(work, arguments)
        except NoData as reason:
            print(f"| {work.name} | skipped: {reason} | | | |")
            continue
        times = {name: result.seconds for name, result in races[work].items()}
        ours = times.pop("Marquardt")
        if not times:
            print(f"| {work.name} | {1e3 * ours:.1f} | none was run | | |", flush=True)
            continue
        name, best = min(times.items(), key=lambda entry: entry[1])
        # If every peer missed, the ratio is at least that of the time they were given.
        ratios.append(min(best, LONGEST_RUN) / ours)
        bound = ">" if math.isinf(best) else ""
        peer = f"{'all missed' if bound else name} | {bound}{1e3 * min(best, LONGEST_RUN):.0f}"
        print(f"| {work.name} | {1e3 * ours:.1f} | {peer} | {bound}{ratios[-1]:.1f} |", flush=True)
    if ratios:
        mean = statistics.geometric_mean(ratios) if all(ratios) else 0
        print(f"\nGeometric mean {mean:.1f}, lowest {min(ratios):.1f}.")
    if arguments.plot:
        plot(races, arguments.plot)


if __name__ == "__main__":
    main()
