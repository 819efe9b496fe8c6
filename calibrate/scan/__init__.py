"""Reading a scan with its calibration. The public surface is `__all__`."""

from calibrate.scan.aggregation import aggregate
from calibrate.scan.baseline import Baseline

__all__ = ["Baseline", "aggregate"]
