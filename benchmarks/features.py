"""Times every feature through Rust, the command and Python, at three sizes, with peak memory."""

import argparse
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from processes import built, of_call, of_command
from series import duffing_record
from workloads import friedman, sampled

from marquardt import NARX, MLPRegressor, load

SIZES = [100, 1000, 10_000]

# In an order in which each finds the files of those before it.
COMMANDS = {
    "read": "train rows.csv -t y --hidden none --alpha 1 --max-iter 0 --folds 0 -o other.mq",
    "default fit": "train rows.csv -t y -o rows.mq",
    "predict": "predict rows.mq rows.csv",
    "intervals": "predict rows.mq rows.csv --interval",
    "derivatives": "predict rows.mq rows.csv --derivatives",
    "load and save": "show rows.mq",
    "export": "export rows.mq --to c -o model.c",
    "report": "report rows.mq rows.csv -o page.html",
    "series fit": "train record.csv -t y --lags auto -o record.mq",
    "forecast": "forecast record.mq future.csv",
}


def write_files(rows: int) -> None:
    X, y = sampled(friedman, rows, 10, 0, 1, noise=0.1)()
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv("rows.csv", index=False)
    record = pd.DataFrame(dict(zip("uy", duffing_record(rows, 0), strict=True)))
    record.to_csv("record.csv", index=False)
    record.assign(y=record.y[:50]).to_csv("future.csv", index=False)


def python_job(feature: str) -> Callable[[], object] | None:
    """Python reads no tables of its own."""
    X, record = pd.read_csv("rows.csv"), pd.read_csv("record.csv")
    y = X.pop("y")
    model = load("record.mq" if feature == "forecast" else "rows.mq") if feature != "read" else None
    if isinstance(model, NARX):
        return partial(model.simulate, record.u, record.y[:50])
    if not isinstance(model, MLPRegressor):
        return None
    jobs: dict[str, Callable[[], object]] = {
        "default fit": partial(MLPRegressor().fit, X, y),
        "predict": partial(model.predict, X),
        "intervals": partial(model.predict_interval, X),
        "derivatives": partial(model.jacobian, X),
        "load and save": lambda: load("rows.mq").save("other.mq"),
        "export": partial(model.export, "model.c", "c"),
        "report": partial(model.report, "page.html", X, y),
        "series fit": partial(NARX().fit, record.u, record.y),
    }
    return jobs.get(feature) or partial(MLPRegressor((10,), solver=feature, alpha=0, max_iter=5).fit, X, y)


def measure(feature: str, command: str, library: str) -> str:
    line = (
        COMMANDS.get(feature)
        or f"train rows.csv -t y --hidden 10 --solver {feature} --alpha 0 --max-iter 5 --folds 0 -o other.mq"
    )
    by_command = of_command(command, *line.split(), output=Path("printed"))
    # The Rust program prints the time of the call alone.
    peak = of_command(library, feature, output=Path("printed"))[1]
    job = python_job(feature)
    results = [(float(Path("printed").read_text()), peak), by_command, of_call(job) if job else None]
    return " / ".join(
        f"{float(f'{1e3 * result[0]:.2g}'):g} ({result[1]:.0f})" if result else "-" for result in results
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    sizes = parser.parse_args().sizes
    command, library = built("build", "--release"), built("bench", "--no-run", "--bench", "features")
    listing = re.findall(
        r"--solver .*?possible values: (.*?)]",
        subprocess.check_output([command, "train", "-h"], text=True),
        re.S,
    )
    cells: dict[str, list[str]] = {feature: [] for feature in [*COMMANDS, *re.findall(r"[\w-]+", listing[0])]}
    one_row: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # A first call with a frame imports much, which is no cost of any feature.
        MLPRegressor((), n_jobs=1).fit(pd.DataFrame({"x": [0.0, 1.0]}), [0.0, 1.0])
        for rows in sizes:
            write_files(rows)
            for feature, row in cells.items():
                row.append(measure(feature, command, library))
            one_row.append(1e6 * float(subprocess.check_output([library, "predictor"])) / rows)
    print("Milliseconds (megabytes) through Rust / the command / Python.\n")
    print(f"| Feature | {' | '.join(f'{rows:,} rows' for rows in sizes)} |\n{'|---' * (len(sizes) + 1)}|")
    for feature, row in cells.items():
        print(f"| {feature} | {' | '.join(row)} |")
    times = " / ".join(f"{time:.1f}" for time in one_row)
    print(f"\nRust's `Predictor` takes {times} µs a row on those models.")


if __name__ == "__main__":
    main()
