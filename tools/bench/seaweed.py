"""SeaweedFS as an S3 server on free loopback ports, with one bucket. Anyone may read it, and one key write it."""

import fcntl
import http.client
import json
import shutil
import subprocess
import time
from pathlib import Path

from engines import CACHE
from server import free_ports

PIN = "seaweedfs=4.18"
BUCKET, KEY_ID, SECRET = "bucket", "test-key-id", "test/Secret+1"
PORTS = [f"{service}.port{kind}" for service in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
START_SECONDS = 120
WARM_UP_SECONDS = 15.5


def program() -> Path | None:
    """From conda-forge, installed on first use. None without micromamba."""
    prefix = CACHE / PIN.replace("=", "-")
    CACHE.mkdir(parents=True, exist_ok=True)
    with Path(f"{prefix}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "bin" / "weed").exists():
            if not shutil.which("micromamba"):
                return None
            subprocess.run(["micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel",
                            "conda-forge", "--prefix", prefix, PIN], check=True, stdout=subprocess.DEVNULL)
    return prefix / "bin" / "weed"


class Seaweed:
    def __init__(self, weed: Path, folder: Path):
        self.weed, self.folder = weed, folder
        folder.mkdir(parents=True)
        (folder / "s3.json").write_text(json.dumps({"identities": [
            {"name": "anonymous", "actions": ["Read"]},
            {"name": "owner", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}],
             "actions": ["Admin", "Read", "List", "Write"]}]}))
        # Another program may take a port between its choice and its use.
        if not any(self._start() for _ in range(3)):
            raise RuntimeError(f"SeaweedFS did not start: {(folder / 'log').read_text()[-2000:]}")
        self.url = f"http://127.0.0.1:{self.port}/{BUCKET}"

    def _start(self) -> bool:
        ports = self.ports = dict(zip(PORTS, free_ports(len(PORTS))))
        self.port, self.filer_port = ports["s3.port"], ports["filer.port"]
        data = self.folder / str(self.port)
        data.mkdir()
        options = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", f"-dir={data}", "-filer", "-s3",
                   "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.iam=false", "-master.peers=none", "-volume.max=100",
                   "-master.volumeSizeLimitMB=20000", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
                   "-s3.localSocket=s3.sock", *(f"-{name}={port}" for name, port in ports.items())]
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen([self.weed, "server", *options], cwd=self.folder, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log, env={"HOME": str(self.folder)})
        self.started = time.monotonic()
        deadline = self.started + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if self._is_ready():
                return True
            time.sleep(0.05)
        self.kill()
        return False

    def _ask(self, port: int, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        link = http.client.HTTPConnection("127.0.0.1", port, timeout=START_SECONDS)
        try:
            link.request(method, path, body, {"Accept": "application/json"})
            response = link.getresponse()
            return response.status, response.read()
        finally:
            link.close()

    def _is_ready(self) -> bool:
        try:
            return (b"DataNodes" in self._ask(self.ports["master.port"], "GET", "/dir/status")[1]
                    and self._ask(self.port, "GET", "/status")[0] == 200
                    and self._ask(self.filer_port, "POST", f"/buckets/{BUCKET}/")[0] == 201)
        except (OSError, http.client.HTTPException):
            return False

    def warm_up(self) -> None:
        """A write that comes sooner succeeds too, but only after SeaweedFS has backed off for longer."""
        time.sleep(max(0, self.started + WARM_UP_SECONDS - time.monotonic()))

    def names(self, folder: str) -> list[str]:
        """Of the objects in a folder of the bucket. Unfinished uploads are in `.uploads`."""
        status, body = self._ask(self.filer_port, "GET", f"/buckets/{BUCKET}/{folder}/?limit=10000")
        entries = json.loads(body)["Entries"] if status == 200 else None
        return sorted(entry["FullPath"].rpartition("/")[2] for entry in entries or [])

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        for name, port in self.ports.items():
            Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)

    def __enter__(self) -> "Seaweed":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
