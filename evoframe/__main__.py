import sys

from evoframe.cli import main

sys.exit(main())
