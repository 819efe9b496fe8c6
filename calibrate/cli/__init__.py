"""The `calibrate` command. Internal."""
