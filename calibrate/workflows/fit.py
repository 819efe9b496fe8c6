"""Fits a judge on a whole data set and saves it."""

from pathlib import Path

from calibrate.config.privacy import publishable
from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.files import write_text
from calibrate.judges.learning.saved import FittedJudge
from calibrate.record.store import check_replaceable
from calibrate.resources import tool_version
from calibrate.sources.resolve import open_sources
from calibrate.workflows.choice import choose_judges
from calibrate.workflows.items import Progress
from calibrate.workflows.labels import read_labels
from calibrate.workflows.lineup import Lineup


def fit_and_save(config: Config, name: str, output: Path, progress: Progress) -> FittedJudge:
    check_replaceable(output, "fitted-judge")
    if len(config.run.data) != 1:
        raise CalibrateError("name one data set to fit on with --data; join several files as --data A,B")
    (source,) = open_sources(config.run.data, config)
    read_labels(source)  # for its checks
    entries, _ = choose_judges(config, [source], ())
    with Lineup(entries, config, progress) as lineup:
        lineup.line_up([name])
        judge = lineup.fit(name, source)
    saved = FittedJudge(
        tool_version=tool_version(),
        settings=publishable(judge.identity()),
        trained_on=source.name,
        training_items=sorted(judge.training.items if judge.training else ()),
        state=judge.state(),
    )
    write_text(output, saved.model_dump_json() + "\n")
    return saved
