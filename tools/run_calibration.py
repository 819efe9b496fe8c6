"""Runs a calibration from the checkout: `python tools/run_calibration.py --output FILE`.

It takes every option of `calibrate run`.
"""

import sys

from calibrate.cli.main import main

if __name__ == "__main__":
    sys.argv.insert(1, "run")
    main()
