"""The packaged prose is frozen into every release, so it must be true of anyone's record, by today's method."""

from pathlib import Path

from calibrate.record.methods import METHODS
from tests.support.helpers import counted_rows, write_jsonl
from tests.support.pages import broken_links, words


def test_the_packaged_prose_fits_a_teams_own_record(cli, site_cli):
    cli("run", "--data", write_jsonl("d.jsonl", counted_rows(40, 5, 5, 40)), "--recorded", "ours=said")
    site_cli("build", "--set", "site.owner=Us")
    text = words("methodology/draft")
    assert f"This is method version {max(METHODS)}," in text
    assert "credited below" not in text and "A recorded judge cannot be run again" in text
    assert "No other figure counts a rewritten reply" in text and "The calculator's range holds" in text
    assert not broken_links(Path("site"))
