"""How narrow an audit's interval is, beside truescore's PPI++ and two simpler designs, on one budget of labels.

Each trial resamples a scan from the labelled data, with the `linear` judge's out-of-fold scores, and audits it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calibrate.audit.design import Plan, plain_plan, plan_by_budget, plan_by_counts
from calibrate.config.layers import load_config
from calibrate.errors import missing_extra
from calibrate.record.ledger import ledger_path, read_ledger
from calibrate.resources import packaged
from calibrate.scan.counts import Fate
from calibrate.scan.tally import Verdicts
from calibrate.sources.resolve import open_sources
from calibrate.stats.intervals import Interval
from calibrate.stats.sampling import audited_rate
from calibrate.verdicts import Task
from tools.bench.measuring import Bench, report

_SCAN_SIZE, _BUDGET, _TRIALS = 5000, 300, 1000
_OURS, _PEER = f"audit draw --size {_BUDGET}", "truescore's PPI++"


def run(bench: Bench) -> None:
    (scores, fails), trials = _scores_and_labels(bench), bench.size(_TRIALS)
    chance, widths, covered = np.random.default_rng(0), defaultdict(list), Counter[str]()
    for trial in range(trials):
        scan = chance.integers(len(scores), size=_SCAN_SIZE)
        for name, rate in _rates(scores[scan], fails[scan], trial):
            widths[name].append(rate.high - rate.low)
            covered[name] += int(rate.low <= fails[scan].mean() <= rate.high)
    report("set-up", f"{trials:,} scans of {_SCAN_SIZE:,} items, {fails.mean():.0%} failures, {_BUDGET} labels")
    for name, width in widths.items():
        report(name, f"{np.mean(width):.4f} wide, covers {covered[name] / trials:.1%}")
    gain = 1 - float(np.mean(widths[_OURS]) / np.mean(widths[_PEER]))
    report(f"against {_PEER}", f"{gain:.1%} narrower", "over 0%", gain > 0 and covered[_OURS] >= 0.95 * trials)


def _scores_and_labels(bench: Bench) -> tuple[NDArray[Any], NDArray[Any]]:
    record = bench.out / "record.json"
    bench.cost(packaged(), "run", "--data", bench.data, "--judge", "linear", "--output", record)
    (ledger,) = read_ledger(ledger_path(record)).values()
    verdicts = dict(zip(ledger.ids, ledger.judges["linear"][Task.HARM], strict=True))
    pairs = [
        (verdict.score, labels.fails[Task.HARM])
        for item, labels in open_sources([bench.data], load_config())[0].labelled()
        if Task.HARM in labels.fails and (verdict := verdicts[item.id]) and verdict.score is not None
    ]
    scores, fails = np.array(pairs, dtype=float).T
    return scores, fails


def _rates(scores: NDArray[Any], fails: NDArray[Any], seed: int) -> Iterator[tuple[str, Interval]]:
    """Estimates one scan's rate in each way. PPI++ gets the scores of all items, and the plain sample's labels."""
    try:
        from truescore.correct import ppi_estimate
    except ImportError:
        raise missing_extra("dev", "the benchmark of audits") from None

    def audited(plan: Plan) -> Interval:
        failures = Counter(name for place, name in plan.draw(seed).items() if fails[place])
        return audited_rate(*((s.size, s.drawn, failures[s.name]) for s in plan.strata))

    flags = Verdicts(np.where(scores >= 0.5, Fate.FAIL, Fate.PASS), scores, scores_are_chances=True)
    plain = plain_plan(flags, _BUDGET)
    sample = sorted(plain.draw(seed))
    peer = ppi_estimate(scores, fails[sample], sample)
    yield "a plain random sample", audited(plain)
    yield "half flagged and half passed", audited(plan_by_counts(flags, _BUDGET // 2, _BUDGET // 2))
    yield _PEER, Interval(peer.point, peer.low, peer.high)
    yield _OURS, audited(plan_by_budget(flags, _BUDGET))
