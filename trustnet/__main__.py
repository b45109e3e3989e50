import sys

from trustnet.cli.main import main

sys.exit(main())
