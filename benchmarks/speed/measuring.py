"""Time and peak memory of one job."""

import multiprocessing
import os
import re
import socket
import statistics
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

import fewgram
from benchmarks.common import FEWGRAM, Usage, run_process
from benchmarks.speed.features import FEATURES, Command, Served

_LONG_SECONDS = 3
_ENOUGH_SECONDS = 0.7


def measure(feature, inputs, size, contestant, job):
    """A run in which a kernel was compiled, or an input was made, does not count."""
    kept = _kept_files(inputs)
    usage = _measure(feature, inputs, size, contestant, job)
    if _kept_files(inputs) != kept:
        return _measure(feature, inputs, size, contestant, job)
    return usage


def _kept_files(inputs):
    return {*Path(fewgram.__file__).parent.rglob("*.nbc"), *inputs.folder.glob("inputs/*")}


def _measure(feature, inputs, size, contestant, job):
    if isinstance(job, Command):
        runs = []
        seconds = _typical_seconds(lambda: runs.append(run_process(job.arguments)), warms_up=False)
        return Usage(seconds, runs[-1].peak_bytes)
    if isinstance(job, Served):
        return _measure_server(job)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure_call, feature.area, feature.title, inputs, size, contestant).result()


def _typical_seconds(work, warms_up=True):
    """The median of the runs that fit into a short while. A long first run stands alone."""

    def once():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    times = [once()]
    if warms_up and times[0] < _LONG_SECONDS:
        times = [once()]
    total = times[0]
    while total < _ENOUGH_SECONDS:
        times.append(once())
        total += times[-1]
    return statistics.median(times)


def _peak_bytes(process):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1])


def _measure_call(area, title, inputs, size, contestant):
    # Peers chatter. A failure comes back as an exception.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    import_module(f"benchmarks.speed.{area}")
    [feature] = (feature for feature in FEATURES if feature.title == title)
    work = feature.jobs(inputs, size)[contestant]()
    return Usage(_typical_seconds(work), _peak_bytes("self"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _measure_server(job):
    port = free_port()
    arguments = [*FEWGRAM, "serve", *map(str, job.options), f"--port={port}"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            # It names its address when its models are loaded.
            if not any(f":{port}" in line for line in server.stderr):
                raise RuntimeError(f"{arguments} did not start")
            return Usage(_typical_seconds(lambda: job.client(port)), _peak_bytes(server.pid))
        finally:
            server.terminate()
