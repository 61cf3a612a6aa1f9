#!/usr/bin/env python3
"""URLs, S3 and S3 disks. They share one SeaweedFS, which takes no writes for its first 15 seconds."""

import tempfile
from pathlib import Path

import disk_cases
import s3_cases
import url_cases
from harness import main
from web import Store, seaweed

# The last of these kills the store.
cases = {**vars(url_cases), **vars(disk_cases), **vars(s3_cases)}

if weed := seaweed.program():
    with tempfile.TemporaryDirectory(prefix="stoa-test-") as folder:
        with seaweed.Seaweed(weed, Path(folder) / "seaweed") as Store.running:
            main(cases)
else:
    main(cases)
