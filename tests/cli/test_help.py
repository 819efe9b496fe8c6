import re

from typer.main import get_command

from calibrate.cli.main import app


def test_the_help_lists_every_command_once_with_a_whole_sentence(cli):
    said = cli("--help").out
    assert sorted(re.findall(r"(?m)^  ([a-z][a-z-]*)  +[A-Z]", said)) == sorted(get_command(app).commands)
    for listing in (said, cli("audit", "--help").out, cli("config", "--help").out):
        assert "..." not in listing.partition("Options:")[2]
