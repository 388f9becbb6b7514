"""Follow docs/tutorial.md in the current folder: write its files, and run its commands."""

import re
import subprocess
from pathlib import Path

text = (Path(__file__).parents[1] / "docs/tutorial.md").read_text()
blocks = re.findall(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', text, re.DOTALL | re.MULTILINE)
assert any(language == "sh" for language, _, _ in blocks), "the tutorial has no commands"
for language, name, body in blocks:
    if language == "sh":
        subprocess.run(["bash", "-exc", body], check=True)
    else:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(body)
