"""`python -m calibrate.cli` is the `calibrate` command."""

from calibrate.cli.main import main

if __name__ == "__main__":
    main()
