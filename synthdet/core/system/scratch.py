"""Temporary folders. They may hold copies of the user's pictures, so one that a kill leaves behind is removed later."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

PREFIX = "synthdet-"
LOCK = "in-use"


class ScratchFolder:
    """A folder that lasts as long as this object, or to the end of its `with` block.

    Its owner holds a lock in it, which the system frees however the process ends.
    """

    def __init__(self) -> None:
        remove_abandoned()
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX))
        lock = _lock_of(self.path)
        lock.acquire()
        (self.path / LOCK).touch()  # only now may another run test the lock
        self._remove = weakref.finalize(self, _remove, self.path, lock, os.getpid())

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OSError) and not error.filename and not shutil.disk_usage(self.path).free:
            error.filename = self.path.parent  # a failed write names no file
        self._remove()


def is_scratch(folder: Path) -> bool:
    return folder.name.startswith(PREFIX) and (folder / LOCK).exists()


def remove_abandoned() -> None:
    """Remove the scratch folders whose owner has died."""
    for mark in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        lock = _lock_of(mark.parent)
        try:
            lock.acquire(blocking=False)
        except OSError:  # it is in use, or another user's
            continue
        _remove(mark.parent, lock, os.getpid())


def _lock_of(folder: Path) -> "BaseFileLock":
    from filelock import FileLock  # slow to import, and workers never lock

    return FileLock(folder / "lock", thread_local=False)


def _remove(folder: Path, lock: "BaseFileLock", owner: int) -> None:
    if os.getpid() == owner:  # not in a forked data loader
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)
