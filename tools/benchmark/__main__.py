"""Measure the figures in docs/benchmarks.md, and print them as Markdown tables."""

import argparse
import importlib
from pathlib import Path

PARTS = ["london", "yaw", "zoom", "scans", "skin", "lights", "turntables", "closure", "web", "sheet"]
PARTS += ["finding", "speed", "commands", "operators", "memory", "scan_fit", "built_model", "identify"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--work", type=Path, default=Path("build/benchmark"), help="default: %(default)s")
    args = parser.parse_args()
    for name in args.only:
        folder = args.work.absolute() / name
        folder.mkdir(parents=True, exist_ok=True)
        # Imported late: a worker process that is started after bpy was imported cannot import it.
        importlib.import_module(f".{name}", __package__).run(folder)


if __name__ == "__main__":
    main()
