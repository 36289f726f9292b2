"""Time and memory of a job, measured in a process of its own. Needs Linux."""

import json
import multiprocessing
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from contenders import timed

ROOT = Path(__file__).parents[1]


def built(*arguments: str) -> str:
    """The path of the program that this cargo command builds."""
    lines = subprocess.check_output(
        ["cargo", *arguments, "--quiet", "--message-format=json"], cwd=ROOT
    ).splitlines()
    return str([path for line in lines if (path := json.loads(line).get("executable"))][-1])


def _megabytes(field: str, process: int | str = "self") -> float:
    return (
        sum(map(int, re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())))
        * 1024
        / 1e6
    )


def added_megabytes(job: Callable[[], object]) -> float:
    """How far `job` raises this process's memory at its peak."""
    Path("/proc/self/clear_refs").write_text("5")
    before = _megabytes("VmRSS")
    job()
    return _megabytes("VmHWM") - before


def of_call(job: Callable[[], object]) -> tuple[float, float]:
    """Seconds and added megabytes. A fork keeps it from reusing memory that another job has freed."""
    context = multiprocessing.get_context("fork")
    results, times = context.SimpleQueue(), []

    def work() -> None:
        added = added_megabytes(lambda: times.append(timed(job)))
        results.put((times[0], added))

    process = context.Process(target=work)
    process.start()
    process.join()
    if process.exitcode != 0:
        raise RuntimeError("the job failed")
    seconds, added = results.get()
    return seconds, added


def of_command(*command: object, output: Path) -> tuple[float, float]:
    """Seconds and peak megabytes. The peak is sampled: the kernel's count would start from ours."""
    with output.open("w") as file:
        started, peak = time.perf_counter(), 0.0
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, _megabytes("VmHWM", process.pid))
            time.sleep(min(0.02, (time.perf_counter() - started) / 50))
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - started, peak
