"""The private key of an audit, which ties the reviewers' sheet to the scan."""

from typing import Literal

from calibrate.record.schema import Stored


class AuditKey(Stored):
    """What the reviewers must not see: which rows of their sheet were flagged."""

    format: Literal["judge-calibration/audit-key"] = "judge-calibration/audit-key"
    format_version: Literal[1] = 1
    flagged_by: str
    seed: int
    flagged: int
    passed: int
    rows: dict[str, bool]
