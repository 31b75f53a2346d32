"""Copying a file, as a reflink where the file system has them: it shares its blocks until either copy is changed."""

import ctypes
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform == "linux":
    import fcntl

_FICLONE = 0x40049409  # from linux/fs.h; Python has the name only from 3.12


def copy_file(source: Path, target: Path) -> None:
    if not reflink(source, target):
        shutil.copyfile(source, target)


def reflink(source: Path, target: Path) -> bool:
    """Whether it worked, as it does on Btrfs, XFS and APFS. If not, `target` may be left empty."""
    with suppress(OSError):
        if sys.platform == "linux":
            with source.open("rb", buffering=0) as original, target.open("wb", buffering=0) as copy:
                fcntl.ioctl(copy, _FICLONE, original.fileno())
            return True
        if sys.platform == "darwin" and ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0) == 0:
            target.chmod(target.stat().st_mode | 0o200)  # the clone of a read-only file is read-only
            return True
    return False
