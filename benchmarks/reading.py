"""Reads a 500 MB CSV file beside pandas, and streams it through `predict`."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from processes import built, of_call, of_command

ROWS, COLUMNS, BLOCK = 2_750_000, 20, 50_000


def main() -> None:
    command, library = built("build", "--release"), built("bench", "--no-run", "--bench", "features")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        block = pd.DataFrame(np.random.default_rng(0).normal(0, 100, (BLOCK, COLUMNS))).add_prefix("x")
        header, rows = block.to_csv(index=False, float_format="%.7g").split("\n", 1)
        Path("few.csv").write_text(f"{header}\n{rows}")
        Path("rows.csv").write_text(f"{header}\n{rows * (ROWS // BLOCK)}")
        printed = Path("printed")
        of_command(
            command,
            "train",
            "few.csv",
            "-t",
            "x0",
            "--hidden",
            10,
            "--max-iter",
            5,
            "-o",
            "m.mq",
            output=printed,
        )
        results = {
            "Marquardt reads it": of_command(library, "read", output=printed),
            "`pandas.read_csv` reads it": of_call(lambda: pd.read_csv("rows.csv")),
            "`marquardt predict` on it": of_command(command, "predict", "m.mq", "rows.csv", output=printed),
        }
        size = Path("rows.csv").stat().st_size
    print(f"{size / 1e6:.0f} MB of text hold {8 * ROWS * COLUMNS / 1e6:.0f} MB of numbers.\n")
    print("| Job | Seconds | Peak MB |\n|---|---|---|")
    for job, (seconds, megabytes) in results.items():
        print(f"| {job} | {seconds:.2f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
