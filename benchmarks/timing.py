"""Time ours beside a peer, in turns, and report the ratio."""

import re
import time
from pathlib import Path


def best_times(*jobs, repeats=5, budget=4.0):
    """The best warm time of each job in seconds. A slow job stops at its budget of seconds."""
    times = [[] for _ in jobs]
    for _ in range(repeats + 1):
        for job, taken in zip(jobs, times, strict=True):
            if len(taken) < 2 or sum(taken) < budget:
                start = time.perf_counter()
                job()
                taken.append(time.perf_counter() - start)
                if taken[-1] > 0.01:
                    settle()
    return [min(taken[1:]) for taken in times]


def settle():
    """Wait, for up to a second, until a job's threads rest. Those of BLAS spin on after it.

    This thread stays busy, so that the next job does not start on a sleeping processor.
    """
    for _ in range(200):
        before, until = time.process_time() - time.thread_time(), time.perf_counter() + 0.005
        while time.perf_counter() < until:
            pass
        if time.process_time() - time.thread_time() - before < 0.0005:
            return


def peak_megabytes():
    """This process's peak memory, on Linux. ``getrusage`` would count its parent's too."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return "0 s"


def race(job, ours, peer_name, peer, **options):
    """Print one Markdown row: job, our time, the peer, its time, and how many times faster."""
    mine, theirs = best_times(ours, peer, **options)
    ratio = theirs / mine
    shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
    print(f"| {job} | {duration(mine)} | {peer_name} | {duration(theirs)} | {shown}× |", flush=True)
    return ratio
