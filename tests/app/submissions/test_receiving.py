"""What a real socket shows: when the body is read, and which moment the deadline judges."""

import socket
from datetime import timedelta

import pytest
from sqlalchemy import update

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.database import utcnow
from tests.support.samples import PHASE
from tests.support.services import HOST, wait_until

pytestmark = pytest.mark.slow


def begin(deployment, token, length, *more):
    """Send the headers of an upload, and none of its body."""
    connection = socket.create_connection((HOST, deployment.port), timeout=60)
    lines = [
        f"POST /api/v1{PHASE}/submissions HTTP/1.1",
        "Host: localhost",
        f"Authorization: Bearer {token}",
        "Content-Type: multipart/form-data; boundary=edge",
        f"Content-Length: {length}",
        *more,
    ]
    connection.sendall(("\r\n".join(lines) + "\r\n\r\n").encode())
    return connection


def status(connection):
    return int(connection.recv(4096).split()[1])


def test_refusals_come_before_the_body_and_the_deadline_judges_its_last_byte(deployment, samples):
    file = samples.challenge_file(deployment.folder / "challenge.yaml", max_submissions=1)
    deployment.run("challenge", "apply", file)
    spent, late = deployment.tokens("spent", "late")
    deployment.serve("--no-worker")
    content = samples.results().read_bytes()
    assert deployment.api(spent).post(f"{PHASE}/submissions", files={"file": content}).status_code == 202

    for token, length, refusal in (("wrong", 10**9, 401), (spent, 10**9, 403), (late, 2**40, 413)):
        with begin(deployment, token, length) as connection:
            assert status(connection) == refusal

    part = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.zip"\r\n\r\n'
    body = part + content + b"\r\n--edge--\r\n"
    with begin(deployment, late, len(body), "Expect: 100-continue") as connection:
        assert status(connection) == 100  # it was admitted while the phase was open
        connection.sendall(body[:-20])
        deadline = utcnow() + timedelta(seconds=0.2)
        with deployment.backend() as backend, backend.session() as db:
            db.execute(update(Phase).values(closes_at=deadline))
            db.commit()
        wait_until(lambda: utcnow() > deadline)
        connection.sendall(body[-20:])
        assert status(connection) == 403
