"""Repeats the experiments of "Second Order Pseudolikelihood Learning in Relational Domain", and times the sampler."""

import argparse
import subprocess
import sys
from pathlib import Path

from paper.runs import REUSE

from . import real, speed, synthetic
from .job import Job, RelationalRuns

ON_GENERATED_DATA = {"synthetic": synthetic.run, "gibbs": speed.against_numpy, "scale": speed.scaling}
ON_REAL_DATA = {"cora": real.cora, "webkb": real.webkb, "bitcoin": real.bitcoin}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/relational", description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, metavar="DATA", nargs="?", help="a folder with cora, webkb, bitcoin-alpha")
    parts = [*ON_GENERATED_DATA, *ON_REAL_DATA]
    parser.add_argument("--part", action="append", choices=parts, help="run only this one; may be given many times")
    parser.add_argument(
        "--reuse", choices=REUSE, default=REUSE[0], help="whose finished runs to keep (default: %(default)s)"
    )
    parser.add_argument("--output", type=Path, metavar="FOLDER", required=True, help="default: build-paper/relational")
    parser.add_argument("--binary", type=Path, metavar="FILE", required=True, help="default: build/bin/probpath")
    parser.add_argument("--threads", type=int, metavar="N", default=0, help="for probpath; timed runs use one")
    options = parser.parse_args()

    options.part = options.part or (parts if options.data else list(ON_GENERATED_DATA))
    needed = [options.binary]
    for name in set(options.part) & set(ON_REAL_DATA):
        if options.data is None:
            parser.error(f"the part {name} needs DATA")
        needed += real.input_files(options.data)[name]
    for path in needed:
        if not path.is_file():
            parser.error(f"there is no file {path}")
    if options.output.exists() and not options.output.is_dir():
        parser.error(f"--output must name a folder, not the file {options.output}")
    return options


def main() -> None:
    options = parse_options()
    binary = options.binary.resolve()
    job = Job(binary, options.output, RelationalRuns(binary, options.output / "runs", options.threads, options.reuse))
    for name in options.part:
        text = ON_REAL_DATA[name](job, options.data) if name in ON_REAL_DATA else ON_GENERATED_DATA[name](job)
        (options.output / f"{name}.md").write_text(text, encoding="utf-8")
        print(text, end="", flush=True)
    print(f"The results are in {options.output}.", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"probpath failed with status {error.returncode}; finished runs are kept")
    except KeyboardInterrupt:
        sys.exit("interrupted; finished runs are kept")
