"""The same ranges on a Dask cluster, whose workers write to storage that all share."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock

import cv2

from synthdet.compose.generator import Generator
from synthdet.errors import SynthdetError, bullets, muted, notice
from synthdet.recipe import Recipe
from synthdet.run.engine import Workers, make_range
from synthdet.run.manifest import Manifest
from synthdet.run.store import Store

CONNECT_SECONDS, LEAST_QUEUE = 10, 512
_preparing = Lock()


@dataclass(frozen=True, eq=False)
class _Job:
    recipe: Recipe
    manifest: Manifest
    root: Path
    token: str
    """Also in a file in the dataset, to show that a worker sees this very folder."""

    def __hash__(self) -> int:
        return hash(self.token)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Job) and other.token == self.token


@contextmanager
def cluster_workers(address: str, recipe: Recipe, manifest: Manifest, store: Store) -> Iterator[Workers]:
    """Those that are there now are checked at once; one that joins later is checked before its first image."""
    try:
        import distributed
    except ImportError:
        raise SynthdetError(
            "--cluster needs the `cluster` extra, synthdet[cluster]. "
            'In synthdet\'s source folder, run: pip install ".[cluster]"'
        ) from None
    try:
        distributed.comm.resolve_address(address)  # a Client given a malformed one hangs as it closes
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, distributed.CancelledError) as error:
        raise SynthdetError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that `dask scheduler` printed."
        ) from None

    job = _Job(recipe, manifest, store.root.resolve(), secrets.token_hex())
    try:
        with client:
            store.probe.write_text(job.token)
            if not client.nthreads():
                notice(f"Waiting for a worker to join {address}.")
                client.wait_for_workers(1)
            answers = client.run(_check, job, on_error="return")
            if faults := [f"{worker}: {fault}" for worker, fault in answers.items() if fault]:
                heading = "Each worker needs this synthdet and its libraries, the sources, and the output folder:"
                raise SynthdetError(bullets(heading, faults[:10]))
            queue = max(LEAST_QUEUE, 4 * sum(client.nthreads().values()))
            yield Workers(client.get_executor(pure=False), partial(_work, job), queue)
    except (distributed.CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
        raise SynthdetError(f"The cluster failed ({error}). Run the same command to carry on.") from None
    finally:
        store.probe.unlink(missing_ok=True)


async def _check(job: _Job) -> None:
    import asyncio  # slow, and only Dask's workers come here

    await asyncio.to_thread(_generator, job)  # the worker must go on answering while it reads the sources


def _work(job: _Job, indices: range) -> str:
    return make_range(_generator(job), Store(job.root), indices)


def _generator(job: _Job) -> Generator:
    with _preparing:  # a worker may have many threads
        return _checked(job)


@lru_cache(1)
def _checked(job: _Job) -> Generator:
    probe = Store(job.root).probe
    if not (probe.is_file() and probe.read_text() == job.token):
        raise SynthdetError(f"a worker does not see {job.root}. Put --out on storage that all share, at one path.")
    cv2.setNumThreads(1)
    with muted():
        generator = Generator(recipe=job.recipe)
    if differences := job.manifest.conflicts(Manifest.of(generator, job.manifest.count), is_whole=False):
        raise SynthdetError(f"a worker differs from this machine: {'; '.join(differences)}")
    return generator
