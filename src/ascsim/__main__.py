import sys

from ascsim.cli import main

sys.exit(main())
