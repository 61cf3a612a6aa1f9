"""Makes one step on the disk fail in `stoa-hooked`."""

import errno
import mmap
import os
import struct

from harness import STOA, Server

HOOKED = STOA + "-hooked"
FAILS, TEARS, KILLS = (errno.EIO, False), (errno.ENOSPC, True), (0, False)


class Hook:
    """The test's end of io_hook.c."""

    def __init__(self, folder):
        self.folder = folder.resolve() / "hooked"
        self.folder.mkdir()
        self.data = self.folder / "data"
        self.trace = self.folder / "trace"
        self.trace.touch()
        with (self.folder / "orders").open("w+b") as file:
            file.truncate(24)
            self.orders = mmap.mmap(file.fileno(), 0)
        os.environ["STOA_HOOK_FOLDER"] = str(self.folder)

    def serve(self):
        return Server(self.folder, program=HOOKED)

    def arm(self, nth, fault):
        struct.pack_into("2q", self.orders, 8, *fault)
        memoryview(self.orders).cast("q")[0] = nth

    def disarm(self):
        """Whether the fault had happened."""
        steps_left = memoryview(self.orders).cast("q")
        has_happened = steps_left[0] <= 0
        steps_left[0] = 0
        return has_happened
