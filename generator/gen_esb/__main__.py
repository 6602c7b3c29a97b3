import sys

from gen_esb.cli import main

sys.exit(main())
