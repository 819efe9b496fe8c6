import pytest

from calibrate.config.layers import load_config
from calibrate.resources import packaged
from site_builder.build import build_site
from site_builder.load.content import find_content


@pytest.fixture(scope="session")
def released_site(tmp_path_factory):
    """The site of the committed releases, in a folder whose name needs quoting in an address."""
    folder = tmp_path_factory.mktemp("served") / "some prefix"
    build_site(find_content(packaged("content"), None, or_packaged=False), load_config().site, folder)
    return folder
