"""Takes a spec through its stages, for tests that call a judge directly."""


def opened(spec):
    """The spec's judge. None of the built-in ones needs more closing than to be let go of."""
    with spec.resolve().spec.open() as judge:
        return judge
