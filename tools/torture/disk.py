"""A small ext4 of the program's own, in its own mount namespace, whose power can be cut."""

import fcntl
import os
import struct
import subprocess
import sys
from pathlib import Path

OUTER_NAMESPACE = "STOA_OUTER_MOUNT_NAMESPACE"
SHUTDOWN_IOCTL = 0x8004587D
WITHOUT_FLUSHING_THE_JOURNAL = 2


class Refused(Exception):
    """This machine does not let the program mount a disk."""


def command(*words: str | Path) -> None:
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    except FileNotFoundError as error:
        raise Refused(f"{words[0]} is not installed") from error
    if done.returncode:
        raise Refused(" ".join(done.stderr.split()))


def enter_mount_namespace() -> None:
    """Starts the program again under `unshare -m`, so that no other sees its mounts and none outlasts it."""
    present = os.readlink("/proc/self/ns/mnt")
    if os.environ.get(OUTER_NAMESPACE, present) != present:
        return
    command("unshare", "-m", "true")
    os.execvpe("unshare", ["unshare", "-m", sys.executable, *sys.argv], {**os.environ, OUTER_NAMESPACE: present})


class Disk:
    """Its image is in memory, so a sync is cheap. Call enter_mount_namespace() first."""

    def __init__(self, folder: Path, megabytes: int) -> None:
        self.memory = folder / "memory"
        self.image = self.memory / "image"
        self.root = folder / "disk"
        self.memory.mkdir()
        self.root.mkdir()
        command("mount", "-t", "tmpfs", "none", self.memory)
        try:
            command("mkfs.ext4", "-q", "-m", "0", "-b", "4096", self.image, f"{megabytes}M")
            self.mount()
        except Refused:
            command("umount", self.memory)
            raise

    def mount(self) -> None:
        command("mount", "-o", "loop", self.image, self.root)

    def cut_power(self) -> None:
        """Whatever has not reached the disk is lost, and every later call on it fails."""
        root = os.open(self.root, os.O_RDONLY)
        fcntl.ioctl(root, SHUTDOWN_IOCTL, struct.pack("I", WITHOUT_FLUSHING_THE_JOURNAL))
        os.close(root)

    def restore_power(self) -> None:
        """Needs every process that used it to have ended."""
        command("umount", self.root)
        self.mount()

    def close(self) -> None:
        command("umount", "--lazy", self.root, self.memory)
