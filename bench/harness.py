"""What the benchmarks share. $SUNDER names the program; the default is build/sunder."""

import argparse
import contextlib
import fnmatch
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("SUNDER", ROOT / "build" / "sunder")).resolve()


def run_job(job: dict[str, Any], *options: str) -> dict[str, Any]:
    """Runs a job afresh, into job.h5. Returns its summary, with the seconds on the `wall`."""
    Path("job.yaml").write_text(json.dumps(job))
    Path("job.h5").unlink(missing_ok=True)
    start = time.perf_counter()
    command = [str(PROGRAM), "run", "job.yaml", "--json", "--quiet", *options]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    wall = time.perf_counter() - start
    done.check_returncode()
    return {**json.loads(done.stdout), "wall": wall}


def median_run(job: dict[str, Any], *options: str, repeats: int = 3) -> dict[str, Any]:
    """The run with the median wall time."""
    runs = sorted((run_job(job, *options) for _ in range(repeats)), key=lambda run: run["wall"])
    return runs[len(runs) // 2]


def stored(dataset: str) -> Any:
    """A dataset of the last job that ran."""
    with h5py.File("job.h5") as result:
        return result[dataset][()]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def median_seconds(work: Callable[[], object], repeats: int = 3, warm_up: bool = False) -> float:
    seconds = [timed(work)[1] for _ in range(repeats + warm_up)]
    return statistics.median(seconds[warm_up:])


def gpu_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median time of torch work, after one run to warm up."""
    import torch

    def wait_for_it() -> None:
        work()
        torch.cuda.synchronize()

    return median_seconds(wait_for_it, repeats, warm_up=True)


def dd_seconds(size: int, repeats: int) -> float:
    """The median time to write and sync as many zeros."""
    command = ["dd", "if=/dev/zero", "of=zeros", "bs=8M", f"count={size}", "iflag=count_bytes"]
    seconds = []
    for _ in range(repeats):
        write = [*command, "conv=fsync", "status=none"]
        seconds.append(median_seconds(lambda: subprocess.check_call(write), 1))  # noqa: B023
        os.remove("zeros")
    return statistics.median(seconds)


def shown(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def row(*cells: str) -> None:
    """Prints one row of a Markdown table."""
    print("|", " | ".join(cells), "|", flush=True)


def report(work: str, ours: float, peer: str, theirs: float, note: str = "") -> None:
    ratio = float(f"{theirs / ours:.3g}")
    row(work, shown(ours), f"{peer}, {shown(theirs)}", f"{ratio:,g}×", note)


def report_alone(work: str, ours: float, note: str = "") -> None:
    row(work, shown(ours), "", "", note)


def main(*benchmarks: Callable[[], None]) -> None:
    """Runs the benchmarks whose names match a pattern, or all, each in a temporary folder."""
    names = " ".join(benchmark.__name__ for benchmark in benchmarks)
    parser = argparse.ArgumentParser()
    parser.add_argument("patterns", nargs="*", default=["*"], help=f"such as 'cpu_*', of: {names}")
    parser.add_argument("--folder", help="where to put files (default: the temporary folder)")
    given = parser.parse_args()
    for benchmark in benchmarks:
        if any(fnmatch.fnmatch(benchmark.__name__, pattern) for pattern in given.patterns):
            with tempfile.TemporaryDirectory(dir=given.folder) as folder, contextlib.chdir(folder):
                benchmark()
