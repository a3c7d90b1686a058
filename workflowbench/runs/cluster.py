"""Spreading the shards of a job over Ray, with the results in order."""

import contextlib
import itertools
import logging
import os
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar
from unittest.mock import patch
from urllib.parse import urlsplit

from workflowbench.errors import WorkflowBenchError, import_extra

LOCAL = "local"
RETRIES = 3

Shard = TypeVar("Shard")
Result = TypeVar("Result")

_AHEAD = 4  # shards in flight for each CPU; it bounds the results that wait their turn
_CONNECT_SECONDS = 5
_SETTLE_SECONDS = 2
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}


def map_on_ray(
    function: Callable[[Shard], Result],
    shards: Iterable[Shard],
    address: str = LOCAL,
    workers: int | None = None,
) -> Iterator[Result]:
    """Yield `function(shard)` for each shard. One whose worker is lost is done again elsewhere.

    `address` is HOST:PORT or "auto" for a running cluster, or "local" for a private one of
    `workers` processes. An exception in `function` is raised here, and is not retried.
    """
    was_connected = import_extra("ray", "ray").is_initialized()
    with connected(address, workers) as ray:
        remote = ray.remote(num_cpus=1, max_retries=RETRIES)(_call)
        shipped = ray.put(function)
        waiting = iter(shards)
        running: deque[Any] = deque()
        try:
            while True:
                # Asked each time, since a cluster can grow.
                room = _AHEAD * max(int(ray.cluster_resources().get("CPU", 0)), 1) - len(running)
                for shard in itertools.islice(waiting, max(room, 0)):
                    running.append(remote.remote(shipped, shard, Path.cwd()))
                if not running:
                    return
                yield _result(ray, running[0])
                running.popleft()
        finally:
            if was_connected and running:  # otherwise, disconnecting ends them
                _cancel(ray, list(running))


def _cancel(ray: ModuleType, shards: list[Any]) -> None:
    """Ray aborts this process if a task is cancelled just as it ends.

    So the shard that failed is left alone, and the others get time to fail in the same way.
    """
    _, unfinished = ray.wait(
        shards, num_returns=len(shards), timeout=_SETTLE_SECONDS, fetch_local=False
    )
    for shard in unfinished:
        ray.cancel(shard)


@contextlib.contextmanager
def connected(address: str = LOCAL, workers: int | None = None) -> Iterator[ModuleType]:
    """Ray, connected. A connection that the caller had made is used, and left open."""
    ray = import_extra("ray", "ray")
    if ray.is_initialized():
        yield ray
        return
    with contextlib.ExitStack() as stack:
        # The second switch, despite its name, keeps a private cluster on loopback (Ray runs any
        # code that reaches its ports), and stops Ray from seeking a route to a public address.
        quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        stack.enter_context(patch.dict(os.environ, quiet))
        stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        stack.callback(ray.shutdown)
        if address == LOCAL:
            _start_private(ray, workers)
        else:
            _join(ray, address)
        yield ray


def _start_private(ray: ModuleType, workers: int | None) -> None:
    # With the dashboard and statistics both off, Ray would still start the dashboard's process,
    # which asks the cloud providers' metadata addresses where it is. No option prevents that.
    # It would ask them about any TPU that it found, too.
    options = {"num_cpus": workers, "resources": {"TPU": 0}, "include_dashboard": False}
    with patch("ray._private.node.Node.start_api_server"):
        try:
            ray.init(LOCAL, **options, **_QUIET)
        except Exception as error:  # a time-out is a bare Exception
            raise WorkflowBenchError(f"cannot start Ray: {error}") from error


def _join(ray: ModuleType, address: str) -> None:
    try:
        if address != "auto":
            # Ray itself would keep trying for minutes.
            parts = urlsplit(address if "://" in address else f"//{address}")
            if not parts.hostname or not parts.port:
                raise ValueError("an address is HOST:PORT, auto or local")
            socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
        ray.init(address, **_QUIET)
    except (OSError, ValueError, RuntimeError) as error:
        raise WorkflowBenchError(f"cannot connect to Ray at {address!r}: {error}") from error


def _call(function: Callable[[Shard], Result], shard: Shard, folder: Path) -> Result:
    with contextlib.suppress(OSError):  # on a shared disk, relative paths then mean the same
        os.chdir(folder)
    return function(shard)


def _result(ray: ModuleType, shard: Any) -> Any:
    try:
        return ray.get(shard)
    except ray.exceptions.RayTaskError as error:
        if not isinstance(error.cause, ray.exceptions.RayError):
            raise error.cause from error
        cause = str(error.cause).strip().splitlines()[-1]
        raise WorkflowBenchError(
            f"a Ray worker cannot load its shard ({cause}); every node needs the same packages "
            "and files"
        ) from error
    except ray.exceptions.RayError as error:
        raise WorkflowBenchError(
            f"Ray gave up on a shard ({type(error).__name__}); a lost one is tried {RETRIES} more "
            "times. What was finished is kept, and the run can be resumed"
        ) from error
