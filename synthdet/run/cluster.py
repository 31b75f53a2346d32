"""The same ranges on a Dask cluster, whose workers write to storage that all share."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock

import cv2

from synthdet.core.errors import SynthdetError, bullets, notice
from synthdet.core.system.extras import require
from synthdet.core.system.workers import in_order
from synthdet.dataset.manifest import Manifest
from synthdet.dataset.store import Store
from synthdet.generator import Generator
from synthdet.recipe import Recipe
from synthdet.run.engine import RangeResult, Workers, make_range
from synthdet.run.provenance import manifest_of

CONNECT_SECONDS, LEAST_QUEUE = 10, 512
_preparing = Lock()


@dataclass(frozen=True)
class _Job:
    recipe: Recipe = field(compare=False)
    root: Path
    permit: Path
    """Holds the manifest that a worker must match. Seeing it shows that the storage is shared; and the next run
    removes it, which stops any worker that has outlived its client.
    """

    def check_permit(self) -> None:
        if not self.permit.exists():
            raise SynthdetError(f"a worker does not see {self.root}. Put --out on storage that all share, at one path.")


@contextmanager
def cluster_workers(address: str, recipe: Recipe, manifest: Manifest, store: Store) -> Iterator[Workers]:
    """Those that are there now are checked at once; one that joins later is checked before its first image."""
    require("cluster")
    import distributed

    try:
        distributed.comm.resolve_address(address)  # a Client given a malformed one hangs as it closes
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, distributed.CancelledError) as error:
        raise SynthdetError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that `dask scheduler` printed."
        ) from None

    job = _Job(recipe, store.root.resolve(), store.private.resolve() / f"{secrets.token_hex(8)}.permit")
    try:
        with client:
            job.permit.write_text(json.dumps(manifest.as_stored()))
            if not client.nthreads():
                notice(f"Waiting for a worker to join {address}.")
                client.wait_for_workers(1)
            answers = client.run(_check, job, on_error="return")
            faults = [f"{worker}: {fault}" for worker, fault in answers.items() if fault]
            if faults:
                heading = "Each worker needs this synthdet and its libraries, the sources, and the output folder:"
                raise SynthdetError(bullets(heading, faults[:10]))
            queue = max(LEAST_QUEUE, 4 * sum(client.nthreads().values()))
            yield partial(in_order, client.get_executor(pure=False), partial(_work, job), queue=queue)
    except (distributed.CancelledError, distributed.KilledWorker, distributed.comm.CommClosedError) as error:
        raise SynthdetError(f"The cluster failed ({error}). Run the same command to carry on.") from None
    finally:
        job.permit.unlink(missing_ok=True)


async def _check(job: _Job) -> None:
    import asyncio  # slow, and only Dask's workers come here

    await asyncio.to_thread(_generator, job)  # the worker must go on answering while it reads the sources


def _work(job: _Job, indices: range) -> RangeResult:
    return make_range(_generator(job), Store(job.root), indices, job.check_permit)


def _generator(job: _Job) -> Generator:
    with _preparing:  # a worker may have many threads
        return _checked(job)


@lru_cache(1)
def _checked(job: _Job) -> Generator:
    job.check_permit()
    manifest = Manifest.from_stored(json.loads(job.permit.read_bytes()))
    cv2.setNumThreads(1)
    generator = Generator(recipe=job.recipe)  # its notices go to the worker's own log
    differences = manifest.conflicts(manifest_of(generator, manifest.count), is_whole=False)
    if differences:
        raise SynthdetError(f"a worker differs from this machine: {'; '.join(differences)}")
    return generator
