"""Run every benchmark, or the named ones, each in a process of its own: run.py [NAME…]"""

import subprocess
import sys
from pathlib import Path

SHARED = "common", "puzzles", "run", "suites"


def main():
    scripts = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.py"))}
    names = sys.argv[1:] or [name for name in scripts if name not in SHARED]
    if unknown := set(names) - scripts.keys():
        sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from {', '.join(scripts)}.")
    broken = []
    for name in names:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, scripts[name]]).returncode:
            broken.append(name)
    if broken:
        sys.exit(f"These did not run to their end: {', '.join(broken)}")


if __name__ == "__main__":
    main()
