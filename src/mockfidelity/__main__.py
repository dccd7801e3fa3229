import sys

from mockfidelity.cli import main

sys.exit(main())
