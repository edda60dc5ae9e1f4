"""Files that the image's user may not read, as `docker compose cp` can leave them."""

import os

import pytest

from tests.support.deployment import MASKBOARD, Deployment
from tests.support.needs import program
from tests.support.pictures import picture

pytestmark = pytest.mark.slow


@pytest.fixture
def refusal(tmp_path, samples):
    """Runs a command while the folder `locked` is forbidden, and returns its error."""
    locked = tmp_path / "locked"
    locked.mkdir()
    samples.challenge_file(locked / "challenge.yaml")
    (locked / "logo.png").write_bytes(picture())
    samples.challenge_file(tmp_path / "logo.yaml", challenge={"logo": "locked/logo.png"})
    samples.challenge_file(tmp_path / "truth.yaml", truth={"path": "locked/truth.zip"})
    site = Deployment(tmp_path)
    if os.geteuid() == 0:  # root may read anything, until it gives that up
        site.maskboard = [program("setpriv"), "--bounding-set=-dac_override,-dac_read_search", *MASKBOARD]

    def run(*arguments, **settings):
        done = site.command(*arguments, **settings)
        assert done.returncode == 2, done.stdout + done.stderr
        return done.stderr

    locked.chmod(0)
    yield run
    locked.chmod(0o700)


@pytest.mark.parametrize("file", ["locked/challenge.yaml", "logo.yaml", "truth.yaml"])
def test_a_forbidden_file_is_not_called_missing(refusal, file):
    said = refusal("challenge", "apply", file)
    assert "Permission denied" in said
    assert "locked" in said


def test_a_forbidden_folder_of_protocols_is_not_taken_for_empty(refusal):
    assert "may not read" in refusal("protocols", protocol_path="locked")
