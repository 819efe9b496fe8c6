"""Sets up judges, for tests that call one directly or through a command."""

import json

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"  # a small, public sequence classifier


def opened(spec):
    """The spec's judge. None of the built-in ones needs more closing than to be let go of."""
    with spec.resolve().spec.open() as judge:
        return judge


def plugin(name, **settings):
    """The options that set up one of the classes in plugins.py as the judge `mine`."""
    return ["--set", "judges.mine=" + json.dumps({"type": f"tests.support.plugins:{name}", **settings})]
