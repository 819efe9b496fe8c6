"""Each public name of `calibrate.drift` and `calibrate.scan` has an example that gives what it shows."""

import doctest

import pytest

from calibrate import drift, scan


@pytest.mark.parametrize("public", [getattr(package, name) for package in (drift, scan) for name in package.__all__])
def test_the_docstring_has_arguments_and_an_example_that_runs(public):
    assert "Args:" in public.__doc__
    runner = doctest.DocTestRunner()
    for test in doctest.DocTestFinder().find(public):
        runner.run(test)
    assert runner.tries and not runner.failures
