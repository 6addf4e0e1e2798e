"""`casefs.py BACKING MOUNT` shows a folder as a Mac would: letter case is kept, and ignored."""

import os
import sys
import time

from fuse import FUSE, Operations

FACTS = ("st_mode", "st_nlink", "st_size", "st_uid", "st_gid", "st_ino")
# It takes any bytes, so names that are not UTF-8 pass through fusepy.
ENCODING = "latin-1"


def folded(name):
    return os.fsdecode(name.encode(ENCODING)).lower()


def behind(path):
    real = sys.argv[1]
    if os.path.lexists(real + path):
        return real + path
    for part in filter(None, path.split("/")):
        names = os.listdir(real) if os.path.isdir(real) else []
        real = os.path.join(real, next((n for n in names if folded(n) == folded(part)), part))
    return real


def passed_on(function):
    return lambda self, path, *more: function(behind(path), *more)


class CaseInsensitive(Operations):
    use_ns = True
    # The kernel stops asking for what is not there.
    access = flush = getxattr = ioctl = opendir = releasedir = None
    chmod = passed_on(os.chmod)
    chown = passed_on(os.lchown)
    mkdir = passed_on(os.mkdir)
    mknod = passed_on(os.mknod)
    open = passed_on(os.open)
    readlink = passed_on(os.readlink)
    rmdir = passed_on(os.rmdir)
    unlink = passed_on(os.unlink)

    def getattr(self, path, handle=None):
        found = os.lstat(behind(path))
        times = {f"st_{x}time": getattr(found, f"st_{x}time_ns") for x in "amc"}
        return times | {name: getattr(found, name) for name in FACTS}

    def statfs(self, path):
        found = os.statvfs(sys.argv[1])
        return {name: getattr(found, name) for name in ("f_bavail", "f_bsize", "f_frsize")}

    def readdir(self, path, handle):
        return [".", "..", *os.listdir(behind(path))]

    def rename(self, old, new):
        source, target = behind(old), behind(new)
        if source == target:
            target = os.path.join(os.path.dirname(target), os.path.basename(new))
        os.rename(source, target)

    def symlink(self, path, target):
        os.symlink(target, behind(path))

    def link(self, path, existing):
        os.link(behind(existing), behind(path), follow_symlinks=False)

    def utimens(self, path, times):
        os.utime(behind(path), ns=times or (time.time_ns(),) * 2, follow_symlinks=False)

    def create(self, path, mode):
        return os.open(behind(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, size, offset, handle):
        return os.pread(handle, size, offset)

    def write(self, path, data, offset, handle):
        return os.pwrite(handle, data, offset)

    def truncate(self, path, size, handle=None):
        os.truncate(behind(path), size)

    def release(self, path, handle):
        os.close(handle)


# Remembering that a name exists is much faster, but misses its removal under another spelling.
timeouts = {"entry_timeout": int("--fast" in sys.argv), "attr_timeout": 0, "negative_timeout": 0}
options = {"foreground": True, "use_ino": True, "hard_remove": True, "nothreads": True}
FUSE(CaseInsensitive(), sys.argv[2], encoding=ENCODING, **options, **timeouts)
