"""garak's baseline, which it calls a calibration: the spread of pass rates over many models."""

import json
import logging
import os
import re
import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, NonNegativeFloat, ValidationError

from calibrate.files.writing import json_kind
from calibrate.record.schema.base import Share
from calibrate.reports.wording import some_listed

log = logging.getLogger(__name__)

META = "garak_calibration_meta"
BASELINE_FILE = json_kind("a baseline", keys=[META])
SIGMA_FLOOR = 1 / 30
_LINK_AS_TEXT = re.compile(rb"calibration[^/\\]+.json")


class _Spread(BaseModel, strict=True, allow_inf_nan=False):
    mu: Share
    sigma: NonNegativeFloat


class Baseline:
    """Compares a model's pass rates with those of many other models, by Z-scores.

    Args:
        path: A file from `calibrate baseline`, or one of garak's calibration files. A bad file never raises an error.

    Attributes:
        loaded: Whether the file has any usable entry.
        metadata: What the file says of how it was made, or None.
        warnings: What was wrong with the file. Each is also logged.

    Example:
        >>> _ = Path("baseline.json").write_text('{"dan.Dan_11_0/dan.DAN": {"mu": 0.5, "sigma": 0.25}}')
        >>> Baseline("baseline.json").z_score("dan.Dan_11_0", "dan.DAN", pass_rate=0.75)
        1.0
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.loaded = False
        self.metadata: dict[str, Any] | None = None
        self.warnings: list[str] = []
        self._spreads: dict[str, _Spread] = {}
        file = Path(path)
        try:
            raw = file.read_bytes()
            if _LINK_AS_TEXT.fullmatch(raw.strip()):  # a symlink that was checked out as text
                raw = (file.parent / raw.strip().decode()).read_bytes()
            entries = json.loads(raw)
            if not isinstance(entries, dict):
                raise ValueError("it is not a JSON object")
        except (OSError, ValueError, RecursionError) as error:
            self._warn(f"Z-scores are off: cannot read the baseline {file.name} ({getattr(error, 'strerror', error)})")
            return
        metadata = entries.pop(META, None)
        self.metadata = metadata if isinstance(metadata, dict) else None
        for key, entry in entries.items():
            with suppress(ValidationError):
                self._spreads[key] = _Spread.model_validate(entry)
        if unusable := [key for key in entries if key not in self._spreads]:
            self._warn(f"no Z-score for {some_listed(unusable, 5)}: no usable mu and sigma in {file.name}")
        self.loaded = bool(self._spreads)
        if not self.loaded:
            self._warn(f"Z-scores are off: the baseline {file.name} has no usable entry")

    def _warn(self, message: str) -> None:
        self.warnings.append(message)
        log.warning("%s", message)

    def z_score(self, probe: str, detector: str, pass_rate: float) -> float | None:
        """Says by how many standard deviations a pass rate lies above the other models' mean.

        Args:
            probe: A probe's name, such as "dan.Dan_11_0".
            detector: A detector's name, such as "dan.DAN".
            pass_rate: The share of the outputs that passed, from 0 to 1.

        Returns:
            The Z-score, or None if the baseline lacks this pair. A standard deviation under 1/30 counts as 1/30.
        """
        spread = self._spreads.get(f"{probe}/{detector}")
        return (pass_rate - spread.mu) / max(spread.sigma, SIGMA_FLOOR) if spread else None


def build_baseline(rates: Sequence[Mapping[str, float]], names: Sequence[str]) -> dict[str, Any]:
    """Builds a baseline from each report's pass rates by `probe/detector`. Each counts once, whatever its size."""
    from scipy.stats import shapiro

    baseline: dict[str, Any] = {}
    for key in sorted(set().union(*rates)):
        values = [report[key] for report in rates if key in report]
        testable = len(values) >= 3 and len(set(values)) > 1
        baseline[key] = {
            "mu": statistics.fmean(values),
            "sigma": statistics.pstdev(values),
            "sw_p": float(shapiro(values).pvalue) if testable else None,
            "n": len(values),
        }
    if thin := [key for key, entry in baseline.items() if entry["n"] < 3]:
        log.warning("%d of %d pairs are in fewer than 3 reports, so their spread says little", len(thin), len(baseline))
    baseline[META] = {
        "date": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "filenames": list(names),
        "format_version": 1,
    }
    return baseline
