#!/usr/bin/env python3
"""What `make install` and `make dist` give. They run once, for the build without sanitizers."""

import os
import subprocess
from pathlib import Path

from harness import STOA, Server, Skipped, main, same

SOURCE = Path(__file__).resolve().parents[2]


def make(*arguments):
    if os.environ.get("STOA_SANITIZERS") or not (Path(STOA).parent / "Makefile").exists():
        raise Skipped("this is not the plain build")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    subprocess.run(["make", "--silent", *arguments], cwd=Path(STOA).parent, env=environment, check=True,
                   stdout=subprocess.DEVNULL)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_a_release_holds_every_tracked_file_and_no_build_product(server):
    if not (SOURCE / ".git").exists():
        raise Skipped("this is not a checkout")
    make("distdir", f"distdir={server.folder}/release")
    tracked = set(subprocess.check_output(["git", "ls-files"], cwd=SOURCE, text=True).splitlines())
    released = files_in(server.folder / "release")
    same(tracked - released, set())
    same({name for name in released - tracked if not name.startswith(".autotools/")},
         {".sources", "Makefile.in", "aclocal.m4", "configure"})


def test_an_installation_serves_and_keeps_an_edited_configuration(server):
    root = server.folder / "root"
    make("install", f"DESTDIR={root}")
    [program], [config], [unit] = (list(root.rglob(name)) for name in ["bin/stoa", "stoa.yaml", "stoa.service"])
    assert f"\nExecStart=/{program.relative_to(root)} server --config /{config.relative_to(root)}\n" in unit.read_text()
    config.write_text(config.read_text() + "  max_threads: 7\n")
    server.stop()
    with Server(server.folder, "--config", config, program=program) as installed:
        same(installed.ask("SELECT getSetting('max_threads')"), "7")

    [completion] = root.rglob("completions/stoa")
    for words, expected in [("se", "server"), ("server --tls-k", "--tls-key"), ("local -f PrettySpaceM", "MonoBlock")]:
        script = (f"source {completion}; COMP_WORDS=(stoa {words}); COMP_CWORD={len(words.split())};"
                  f'_stoa {program}; echo "${{COMPREPLY[@]}}"')
        assert expected in subprocess.check_output(["bash", "-c", script], text=True), words

    make("install-data-local", f"DESTDIR={root}")
    make("uninstall", f"DESTDIR={root}")
    same(files_in(root), {str(config.relative_to(root))})
    assert "max_threads: 7" in config.read_text()


if __name__ == "__main__":
    main(globals())
