"""Mounts a file of zeros whose reads block until standard input closes.

Usage: stuck_filesystem.py FOLDER. It prints a line when it is mounted, and for each read.
"""

import os
import stat
import sys

from fusepy import FUSE, Operations


class Stuck(Operations):
    def init(self, path):
        os.write(1, b"mounted\n")

    def getattr(self, path, fh=None):
        return {
            "st_mode": 0o555 | (stat.S_IFDIR if path == "/" else stat.S_IFREG),
            "st_size": 2**30,
        }

    def read(self, path, size, offset, fh):
        os.write(1, b"reading\n")
        os.read(0, 1)
        return bytes(size)


if __name__ == "__main__":
    FUSE(Stuck(), sys.argv[1], foreground=True, direct_io=True)
