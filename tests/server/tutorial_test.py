#!/usr/bin/env python3
"""The tutorial."""

import re
import subprocess
from pathlib import Path

from harness import PATIENCE, STOA, main, same

PAGE = Path(__file__).resolve().parents[2] / "docs/tutorial.md"


def test_each_block_gives_the_result_that_follows_it(server):
    page = PAGE.read_text()
    steps = re.findall(r"```sql\n([^`]*)```\n\n```text\n([^`]*)```", page)
    assert steps and len(steps) == page.count("```sql")
    for script, shown in steps:
        result = subprocess.run([STOA, "client", "--data", server.data], input=script, capture_output=True, text=True,
                                timeout=PATIENCE)
        same((result.stderr, result.stdout), ("", shown))


main(globals())
