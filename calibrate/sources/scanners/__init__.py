"""The logs of safety scanners. Each scanner has one reader, which follows the protocol in log.py."""
