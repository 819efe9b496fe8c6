"""`calibrate fit` from start to end: open the data, fit a judge on it, and save that."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.files.writing import check_output, json_kind, write_output
from calibrate.judges.core.registry import ALIASES
from calibrate.lineup.choice import choose_judges
from calibrate.lineup.fitted_file import as_saved
from calibrate.lineup.items import Progress
from calibrate.lineup.lineup import Lineup
from calibrate.lineup.resolved_judge import ResolvedJudge, Training
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import joined
from calibrate.tally.labels import read_labels

_FILE = json_kind("a fitted judge", tag="fitted-judge", private=True)  # its n-grams can be guessed


def fit_and_save(config: Config, name: str, output: Path, progress: Progress) -> dict[str, Training]:
    """Returns what the judge has learnt or, for a cascade, what each of its members has."""
    check_output(output, _FILE, config.run.data)
    if not config.run.data:
        raise CalibrateError("name the data to fit on with --data, once for each data set")
    sources = open_sources(config.run.data, config)
    for source in sources:
        read_labels(source)  # for its checks
    entries, _ = choose_judges(config, sources, ())
    name = ALIASES.get(name, name)
    if name in entries and entries[name].spec.needs().fitted:  # the config may already name the file that is to be made
        entries[name] = replace(entries[name], spec=entries[name].spec.model_copy(update={"fitted": None}))

    with Lineup(entries, config, progress) as lineup:
        lineup.line_up([name])
        fitted = lineup.fit(name, joined(sources))
    saved = as_saved(fitted, [source.name for source in sources])
    write_output(output, _FILE, saved.model_dump_json() + "\n", config.run.data)
    return dict(_trainings(fitted))


def _trainings(judge: ResolvedJudge) -> Iterator[tuple[str, Training]]:
    if judge.training:
        yield judge.name, judge.training
    for member in judge.held.values():
        yield from _trainings(member)
