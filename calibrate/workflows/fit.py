"""`calibrate fit` from start to end: open the data, fit a judge on all of it, and save that."""

from pathlib import Path

from calibrate.config.settings import Config
from calibrate.errors import CalibrateError
from calibrate.files import check_output, json_kind, write_output
from calibrate.judges.learning.fitting import Savable
from calibrate.judges.learning.saved import SavedJudge
from calibrate.lineup.choice import choose_judges
from calibrate.lineup.items import Progress
from calibrate.lineup.lineup import Lineup
from calibrate.resources import tool_version
from calibrate.sources.resolve import open_sources
from calibrate.sources.source import joined
from calibrate.tally.labels import read_labels

_FILE = json_kind("a fitted judge", tag="fitted-judge", private=True)  # its n-grams can be guessed


def fit_and_save(config: Config, name: str, output: Path, progress: Progress) -> SavedJudge:
    check_output(output, _FILE, config.run.data)
    if not config.run.data:
        raise CalibrateError("name the data to fit on with --data, once for each data set")
    sources = open_sources(config.run.data, config)
    for source in sources:
        read_labels(source)  # for its checks
    entries, _ = choose_judges(config, sources, ())
    source = joined(sources)

    with Lineup(entries, config, progress) as lineup:
        lineup.line_up([name])
        fitted = lineup.fit(name, source)
    training = fitted.training
    if not (training and isinstance(training.judge, Savable)):
        raise CalibrateError(f"{name} is a judge of another package, which cannot be saved; give it `train` instead")

    state = training.judge.state()
    saved = SavedJudge(
        tool_version=tool_version(),
        settings=fitted.settings(),
        trained_on=source.name,
        training_sets=[part.name for part in sources],
        training_items=sorted(training.items),
        training_kin=sorted(training.kin),
        state=state.model_copy(update={"outer": training.given}) if training.given else state,
    )
    write_output(output, _FILE, saved.model_dump_json() + "\n", config.run.data)
    return saved
