"""Starts or joins Ray, and hands the pieces out."""

import logging
import os
import secrets
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from herdmask import InputError
from herdmask.cluster.pieces import Piece
from herdmask.cluster.worker import ModelOptions, do

BYTES_A_WORKER = 3 << 29
ATTEMPTS = 4


def _keep_private() -> None:
    """Whoever reaches Ray's ports can run programs. It reads these as it is imported."""
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Listen on loopback.
    os.environ["RAY_AUTH_MODE"] = "token"
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"


def run(
    pieces: list[Piece], options: ModelOptions, address: str | None
) -> Iterator[tuple[Piece, str | Exception | None]]:
    """Each piece as it ends, with what `do` returned or the cause of its failure."""
    if not address:
        _keep_private()
    os.environ["RAY_DEDUP_LOGS"] = "0"
    import ray

    # Only names and counts pass through its object store.
    local: dict[str, Any] = (
        {} if address else {"include_dashboard": False, "object_store_memory": 80 << 20}
    )
    with ray.init(address or "local", logging_level=logging.ERROR, **local):
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        nodes = [node for node in nodes if "CPU" in node] or [{"CPU": 1, "memory": BYTES_A_WORKER}]
        processors = [int(node["CPU"]) for node in nodes]
        threads = options.threads or max(1, min(*processors, sum(processors) // len(pieces)))
        if threads > max(processors):
            raise InputError(f"No node has {threads} processors: the most is {max(processors)}")
        gpus = int(options.device == "cuda")
        if gpus and not any("GPU" in node for node in nodes):
            raise InputError("No node has a GPU")
        remote = ray.remote(
            max_calls=0,  # Or a worker with a GPU would end after each piece.
            num_cpus=threads,
            num_gpus=gpus,
            memory=int(min(BYTES_A_WORKER, *(node["memory"] for node in nodes))),
            max_retries=ATTEMPTS - 1,
        )(do)
        options = replace(options, threads=threads)
        running = {remote.remote(piece, options): piece for piece in pieces}
        while running:
            for ended in ray.wait(list(running), num_returns=len(running), timeout=0.5)[0]:
                try:
                    outcome = ray.get(ended)
                except ray.exceptions.RayTaskError as error:
                    outcome = error.cause
                except ray.exceptions.RayError as error:
                    outcome = error
                yield running.pop(ended), outcome
