"""Replays what io_hook.c recorded, and gives the folders that a power cut at that moment could leave.

It promises less than any real file system: bytes last only once their file is synced, and names only once their folder
is. What a failed sync should have written is never written."""

import struct
from collections import namedtuple
from pathlib import Path

OPEN, CREATE, MAKE_FOLDER, READ, WRITE, RESIZE, SYNC, DELETE = range(8)
HEADER = struct.Struct("5Q")
SECTOR = 512
FOLDER = "folder"

Step = namedtuple("Step", "action has_failed path offset data end")


def read_steps(trace, root, start=0):
    """Those inside `root`, with paths relative to it. A step's `end` is its place in the trace."""
    with trace.open("rb") as file:
        file.seek(start)
        while len(header := file.read(HEADER.size)) == HEADER.size:
            action, has_failed, offset, path_size, byte_count = HEADER.unpack(header)
            path, data = file.read(path_size), file.read(byte_count)
            if len(path) + len(data) < path_size + byte_count:
                return
            path = Path(path.decode()).resolve()
            if path.is_relative_to(root):
                yield Step(action, has_failed, path.relative_to(root), offset, data, file.tell())


def overwrite(contents, offset, data):
    """No data resizes it."""
    contents.extend(bytes(max(0, offset - len(contents))))
    if data is None:
        del contents[offset:]
    else:
        contents[offset:offset + len(data)] = data


class File:
    def __init__(self):
        self.synced = bytearray()
        self.unsynced = []

    def contents(self, survives):
        contents = self.synced.copy()
        for offset, data in self.unsynced:
            for at in range(0, len(data or b"x"), SECTOR):
                if survives():
                    overwrite(contents, offset + at, data and data[at:at + SECTOR])
        return contents


class DiskModel:
    def __init__(self):
        self.names = {}
        self.synced_names = {}
        self.unsynced_names = []

    def name(self, path, file):
        self.names[path] = file
        self.unsynced_names.append((path, file))

    def sync_folder(self, step):
        # The data folder's own names cannot be written anew, so there a later sync has to do.
        if step.has_failed and step.path == Path():
            return
        if not step.has_failed:
            self.synced_names.update(entry for entry in self.unsynced_names if entry[0].parent == step.path)
        self.unsynced_names = [entry for entry in self.unsynced_names if entry[0].parent != step.path]

    def take(self, step):
        file = self.names.get(step.path)
        if step.action == SYNC and isinstance(file, File):
            file.synced = file.contents(lambda: not step.has_failed)
            file.unsynced = []
        elif step.action == SYNC:
            self.sync_folder(step)
        elif step.action == WRITE and step.data:
            file.unsynced.append((step.offset, step.data))
        elif step.has_failed:
            return
        elif step.action == RESIZE:
            file.unsynced.append((step.offset, None))
        elif step.action == DELETE:
            self.name(step.path, None)
        elif step.action in (CREATE, MAKE_FOLDER) and not file and step.path != Path():
            self.name(step.path, File() if step.action == CREATE else FOLDER)

    def remains(self, survives):
        """`survives()` is asked about each name and sector that is not synced. Gives each path with its bytes."""
        names = {**self.synced_names, **dict(entry for entry in self.unsynced_names if survives())}
        return tuple((path, file if file is FOLDER else bytes(file.contents(survives)))
                     for path, file in sorted(names.items())
                     if file and (path.parent == Path() or names.get(path.parent)))


def write_remains(remains, folder):
    folder.mkdir()
    for path, contents in remains:
        if contents is FOLDER:
            (folder / path).mkdir()
        else:
            (folder / path).write_bytes(contents)
