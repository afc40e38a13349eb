"""Repeats the tables and figures of "Link Classification with Probabilistic Graphs". See docs/paper.md."""

import argparse
import subprocess
import sys
from pathlib import Path

from .parts import PARTS, Job
from .runs import REUSE, Runs


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/paper", description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder that holds ml-100k and lastfm-2k")
    parser.add_argument("--part", action="append", choices=PARTS, help="run only this one; may be given many times")
    parser.add_argument("--full", action="store_true", help="learn L3 and L4 with all the paper's settings: far slower")
    parser.add_argument(
        "--reuse", choices=REUSE, default=REUSE[0], help="whose finished runs to keep (default: %(default)s)"
    )
    parser.add_argument("--output", type=Path, metavar="FOLDER", required=True, help="default: build-paper/results")
    parser.add_argument("--binary", type=Path, metavar="FILE", required=True, help="default: build/bin/probpath")
    parser.add_argument("--threads", type=int, metavar="N", default=0, help="for probpath (default: all)")
    options = parser.parse_args()

    options.part = [name for name in PARTS if name in (options.part or PARTS)]
    for path in (options.binary, *(path for name in options.part for path in PARTS[name].input_files(options.data))):
        if not path.is_file():
            parser.error(f"there is no file {path}")
    if options.output.exists() and not options.output.is_dir():
        parser.error(f"--output must name a folder, not the file {options.output}")
    return options


def main() -> None:
    options = parse_options()
    for name in options.part:
        runs = Runs(options.binary.resolve(), options.output / "runs", options.threads, options.reuse)
        text = PARTS[name].run(Job(options.data, options.output, runs, options.full))
        (options.output / f"{name}.md").write_text(text, encoding="utf-8")
        print(text, end="", flush=True)
        print(f"{name}: {len(runs.seconds)} runs, {sum(runs.seconds.values()):.0f} CPU seconds", file=sys.stderr)
    print(f"The results are in {options.output}.", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"probpath {error.cmd[1]} failed with status {error.returncode}; finished runs are kept")
    except KeyboardInterrupt:
        sys.exit("interrupted; finished runs are kept")
