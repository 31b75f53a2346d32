"""Copying a file, as a reflink where the file system has them: it shares its blocks until either copy is changed."""

import ctypes
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from synthdet.core.system.files import StrPath

if sys.platform == "linux":
    import fcntl

_FICLONE = 0x40049409  # from linux/fs.h; Python has the name only from 3.12


def copy_file(source: StrPath, target: StrPath) -> bool:
    """To a new file. Return whether the copy is a reflink, as it is on Btrfs, XFS and APFS."""
    if sys.platform == "darwin" and ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0) == 0:
        Path(target).chmod(Path(target).stat().st_mode | 0o200)  # the clone of a read-only file is read-only
        return True
    # The target is opened only once: ext4 flushes a file that has been truncated, which takes ten times as long.
    with open(source, "rb", buffering=0) as original, open(target, "xb", buffering=1 << 12) as copy:  # noqa: PTH123
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.ioctl(copy, _FICLONE, original.fileno())
                return True
            with suppress(OSError):
                while os.sendfile(copy.fileno(), original.fileno(), None, 1 << 30):
                    pass
                return False
        shutil.copyfileobj(original, copy)  # from where sendfile gave up
    return False
