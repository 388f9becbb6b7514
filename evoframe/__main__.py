import sys

from evoframe.cli import script

sys.exit(script())
