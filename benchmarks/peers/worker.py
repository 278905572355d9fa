"""Runs one function of a suite on request: python worker.py SUITE.py FUNCTION DATA

The function takes a Task, prepares its data, untimed, and returns a Peer.
The harness's protocol.go describes the exchange.
"""

import gc
import runpy
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from time import perf_counter

from threadpoolctl import threadpool_limits

from task import Peer, Task

# Fewer threads can win on small data, and where BLAS and OpenMP compete for the cores.
THREAD_LIMITS = {"": None, ", one BLAS thread": {"blas": 1}, ", one thread": 1}


def say(key: str, fields: Iterable[object]) -> None:
    print(key, *fields, sep="\t", flush=True)


def serve(peer: Peer) -> None:
    limits = THREAD_LIMITS if peer.try_fewer_threads else [""]
    variants = [(name, limit) for limit in limits for name in peer.variants]
    gc.collect()
    say("@ready", (name + limit for name, limit in variants))
    for line in sys.stdin:
        variant, tolerance, runs, seconds = map(float, line.split())
        name, limit = variants[int(variant)]
        fit = peer.variants[name]
        times: list[float] = []
        with threadpool_limits(THREAD_LIMITS[limit]):
            deadline = perf_counter() + seconds
            while len(times) < runs or perf_counter() < deadline:
                result = None
                began = perf_counter()
                result = fit(tolerance)
                times.append(perf_counter() - began)
        say("@times", times)
        say("@answer", peer.answer(result).tolist())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    suite, function, folder = sys.argv[1:]
    serve(runpy.run_path(suite)[function](Task(Path(folder))))
