"""Work on a Dask cluster, which says at once if it cannot do the job."""

import contextlib
import functools
import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import bayesnet_odds as bo
from bayesnet_odds.analyses.score.analysis import Mapper

PATIENCE = 5
"""Seconds to wait for a scheduler, and for a worker."""

_SHARED = ["bayesnet_odds", "dask", "distributed"]


@contextlib.contextmanager
def cluster(workers: int | None, scheduler: str | None) -> Iterator[Mapper]:
    """Supply a ``map`` that keeps its order: on a new cluster, on one that runs, or here."""
    if not (workers or scheduler):
        yield map
        return
    try:
        from dask import distributed
    except ImportError:
        message = 'a cluster needs Dask; install it with pip install "dask[distributed]"'
        raise _fault(message) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    if scheduler:
        client = _join(scheduler)
    else:
        client = distributed.Client(
            n_workers=workers,
            threads_per_worker=1,
            dashboard_address=None,
            silence_logs=logging.CRITICAL,
        )
    with client:
        try:
            if scheduler:
                _require_worker(client)
                _require_same_versions(client.get_versions(packages=_SHARED))
            yield functools.partial(_map, client)
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise _fault(f"the cluster failed ({error}); check its workers' memory") from None


def _join(scheduler: str) -> Any:
    from dask import distributed

    try:
        with warnings.catch_warnings(action="ignore"):  # a table of versions, which we check
            return distributed.Client(scheduler, timeout=PATIENCE)
    except (OSError, ValueError):
        raise _fault(f"no Dask scheduler answers at {scheduler}; check the address") from None
    except Exception as error:  # another release may answer in any way
        raise _fault(
            f"the scheduler at {scheduler} is not understood ({error}); "
            f"run Dask {distributed.__version__} there"
        ) from None


def _require_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        address = client.scheduler.address
        raise _fault(f"the cluster has no worker; start one with: dask worker {address}") from None


def _require_same_versions(versions: dict[str, Any]) -> None:
    """The scheduler unpacks each task too, so it needs what the workers need."""
    ours = versions["client"]["packages"]
    workers = {f"the worker {address}": found for address, found in versions["workers"].items()}
    for machine, found in {"the scheduler": versions["scheduler"], **workers}.items():
        for package in _SHARED:
            if (theirs := found["packages"].get(package)) != ours[package]:
                name = package.replace("_", "-")
                fault = f"has {name} {theirs}" if theirs else f"lacks {name}"
                raise _fault(f"{machine} {fault}; install {name} {ours[package]} there")


def _map(client: Any, work: Callable[[Any], Any], chunks: Iterable[Any]) -> Iterator[Any]:
    """Keep a few chunks under way. A task carries its chunk, and is run again if a worker dies."""
    pending: deque[Any] = deque()
    for chunk in chunks:
        pending.append(client.submit(functools.partial(work, chunk), pure=False))
        while len(pending) > 2 * max(1, sum(client.nthreads().values())):
            yield _result(client, pending.popleft())
    yield from (_result(client, future) for future in pending)


def _result(client: Any, future: Any) -> Any:
    while True:
        try:
            return future.result(timeout=PATIENCE)
        except TimeoutError:
            _require_worker(client)


def _fault(message: str) -> bo.Error:
    """Lay an error at the door of the cluster, and not of the file that is being read."""
    return bo.Error(message).at("Dask")
