"""A server with the stand-in truth, for the benchmarks that go through one."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import stand_in
from tests.support.deployment import Deployment
from tests.support.samples import Samples
from tests.support.services import Postgres, Redis


@contextmanager
def stand_in_deployment(*, embedded: bool = False) -> Iterator[Deployment]:
    """A deployment with the challenge applied, and nothing running yet."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="maskboard-bench-")))
        settings = {}
        if not embedded:
            settings["database_url"] = stack.enter_context(Postgres()).create_database()
            settings["broker_url"] = stack.enter_context(Redis()).url
        deployment = stack.enter_context(Deployment(folder, **settings))
        truth = {"path": str(stand_in().truth)}
        deployment.run("challenge", "apply", Samples(folder).challenge_file(folder / "c.yaml", truth=truth))
        yield deployment


def fresh_upload(number: int) -> bytes:
    """OSVOS's zip under another hash, so that the server takes it for a new one and scores all of it."""
    content = io.BytesIO(stand_in().semi_supervised.read_bytes())
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = b"%d" % number
    return content.getvalue()
