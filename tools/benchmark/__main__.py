"""Measure the figures in docs/benchmarks.md, and print them as Markdown tables."""

import argparse
from pathlib import Path

from . import (
    built_model,
    closure,
    identify,
    lights,
    london,
    scan_fit,
    scans,
    sheet,
    skin,
    speed,
    turntables,
    web,
    yaw,
    zoom,
)

PARTS = {
    "london": london,
    "yaw": yaw,
    "zoom": zoom,
    "scans": scans,
    "skin": skin,
    "lights": lights,
    "web": web,
    "closure": closure,
    "turntables": turntables,
    "sheet": sheet,
    "speed": speed,
    "scan_fit": scan_fit,
    "built_model": built_model,
    "identify": identify,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--work", type=Path, default=Path("build/benchmark"), help="default: %(default)s")
    args = parser.parse_args()
    for name in args.only:
        folder = args.work.absolute() / name
        folder.mkdir(parents=True, exist_ok=True)
        PARTS[name].run(folder)


if __name__ == "__main__":
    main()
