import re

from typer.main import get_command

from calibrate.cli.main import app


def test_the_help_lists_every_command_once_with_a_whole_sentence(cli):
    said = cli("--help").out
    assert sorted(re.findall(r"(?m)^  ([a-z][a-z-]*)  +[A-Z]", said)) == sorted(get_command(app).commands)
    assert "Measure judges:" in said and "..." not in said.partition("Options:")[2]
