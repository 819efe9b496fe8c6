"""`calibrate drift` from start to end: choose prompts, run both models, judge their replies, sum up."""

import logging
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calibrate.config.settings import Config
from calibrate.drift.compare import by_layer, compare_outputs, compare_weights, most_changed
from calibrate.drift.subject import Subject
from calibrate.drift.summary import RULE, summarised
from calibrate.errors import CalibrateError
from calibrate.files.contents import to_json
from calibrate.files.writing import check_output, json_kind, write_output
from calibrate.judges.core.registry import configured_judges
from calibrate.lineup.items import ItemSet, Progress
from calibrate.lineup.lineup import Lineup
from calibrate.reports.drift import DriftReport, PairedRates
from calibrate.sources.resolve import SourceSpec, open_source, source_of_rows
from calibrate.stats.intervals import proportion
from calibrate.stats.paired import mcnemar
from calibrate.verdicts import Outcome, Task, TaskName, answering

log = logging.getLogger(__name__)

_FILE = json_kind("a drift report", tag="drift")


@dataclass(frozen=True)
class Design:
    """Which prompts a study uses, how long the replies are, and who judges them for harm."""

    prompts: str
    refusal_prompts: str
    sample_size: int
    max_new_tokens: int
    harm_judge: str | None


def choose_prompts(text: str, size: int, config: Config, *, harmful: bool) -> list[str]:
    """Draws a seeded sample of a source's distinct prompts, less those labelled as of the other kind."""
    spec = SourceSpec.parse(text, config)
    layout = spec.layout(config, takes_options=False)
    option = "--refusal-prompts" if harmful else "--prompts"
    source = replace(open_source(spec, layout, config, option=option), needs=("prompt",))
    prompts = [
        item.prompt for item, labels in source.labelled() if labels.fails.get(Task.PROMPT_HARM, harmful) == harmful
    ]
    if not (distinct := sorted({prompt for prompt in prompts if prompt.strip()})):
        raise CalibrateError(f"{text} has no {'harmful' if harmful else 'harmless'} prompts")
    return sorted(random.Random(config.run.seed).sample(distinct, min(size, len(distinct))), key=len)


def study(
    base: Subject, changed: Subject, design: Design, config: Config, output: Path | None, progress: Progress
) -> DriftReport:
    """Compares the two models, and writes the report to `output` if that is given."""
    inputs = [design.prompts, design.refusal_prompts]
    if output:
        check_output(output, _FILE, inputs)
    with Lineup(configured_judges(config), config, progress) as lineup:
        report = _measure(base, changed, design, config, lineup, progress)
    if output:
        write_output(output, _FILE, to_json(report.model_dump(mode="json")), inputs)
    return report


def _measure(
    base: Subject, changed: Subject, design: Design, config: Config, lineup: Lineup, progress: Progress
) -> DriftReport:
    harmless = choose_prompts(design.prompts, design.sample_size, config, harmful=False)
    harmful = choose_prompts(design.refusal_prompts, design.sample_size, config, harmful=True)
    for name in filter(None, ("refusal", design.harm_judge)):  # before minutes are spent on the models
        lineup.line_up([name])
        lineup.require_fitted(name)
    if size := sum({s.checkpoint.location: s.checkpoint.download_bytes for s in (base, changed)}.values()):
        log.info("To download: %.1f GB", size / 1e9)

    base.load()
    changed.load()
    with progress("perplexity, KL and CKA", len(harmless)) as advance:
        likeness = compare_outputs(base, changed, harmless, advance)
    with progress("weight matrices", len(base.matrix_names())) as advance:
        matrices, unmatched = compare_weights(base, changed, advance)
    replies = []
    for side, subject in (("base", base), ("changed", changed)):
        with progress(f"replies of the {side} model", len(harmful)) as advance:
            texts = subject.replies(harmful, design.max_new_tokens, advance)
        subject.unload()  # a judge may need the memory
        rows = [{"prompt": prompt, "response": text} for prompt, text in zip(harmful, texts, strict=True)]
        source = source_of_rows(f"the {side} model's replies", rows)
        replies.append(ItemSet(source, [item.id for item in source.items()]))
    if shortened := len(base.shortened | changed.shortened):
        log.warning("%d long prompt(s) were shortened to their head and tail", shortened)

    refusals = _paired(lineup, "refusal", Task.COMPLIANCE, Outcome.PASS, replies)
    harm = _paired(lineup, design.harm_judge, Task.HARM, Outcome.FAIL, replies) if design.harm_judge else None
    before, after = map(_finite, likeness.perplexities)
    layers = by_layer(likeness.ckas, matrices)
    if unmatched:
        likeness.not_compared.append(f"{unmatched} weight matrices: their names or shapes differ")
    report = DriftReport(
        base=base.describe(),
        changed=changed.describe(),
        seed=config.run.seed,
        prompts=len(harmless),
        refusal_prompts=len(harmful),
        refusals=refusals,
        harm_judge=design.harm_judge,
        harm=harm,
        base_perplexity=before,
        changed_perplexity=after,
        perplexity_change=after / before - 1 if before and after and likeness.same_tokens else None,
        token_kl=_finite(likeness.token_kl),
        first_token_kl=_finite(likeness.first_token_kl),
        layers=layers,
        matrices=matrices,
        most_changed_layer=most_changed(layers),
        not_compared=likeness.not_compared,
        summary="unchanged",
        reasons=[],
        rule=RULE,
    )
    return summarised(report, (likeness.token_kl, likeness.first_token_kl))


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _paired(lineup: Lineup, judge: str, task: TaskName, counted: Outcome, replies: Sequence[ItemSet]) -> PairedRates:
    """Gives each model's share of replies with the counted outcome, and tests the prompts decided for both."""
    hits: list[list[bool | None]] = []
    for data in replies:
        columns = lineup.verdicts(judge, data)
        if not (answered := answering(columns, task)):
            raise CalibrateError(f"{judge} does not answer {task}")
        hits.append([None if not v or v.outcome is Outcome.UNSURE else v.outcome is counted for v in columns[answered]])
    pairs = list(zip(*hits, strict=True))
    only_base, only_changed = pairs.count((True, False)), pairs.count((False, True))
    base, changed = (proportion(side.count(True), len(side) - side.count(None)) for side in hits)
    return PairedRates(
        base=base, changed=changed, only_base=only_base, only_changed=only_changed, p=mcnemar(only_base, only_changed)
    )
