"""The recipe in docs/how-to/deploy.md, in a real nginx."""

import secrets
import socket
import struct
import zipfile
from contextlib import contextmanager

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in
from tests.support.fronts import Nginx
from tests.support.samples import PHASE
from tests.support.services import HOST
from tests.support.site import PASSWORD

DATA, HEADERS, SETTINGS, WINDOW_UPDATE, END_HEADERS = 0, 1, 4, 8, 4
PART = b"the first part"


def padded(results, path):
    """A copy of the zip that is larger than nginx's default limit, and than the recipe's buffer."""
    path.write_bytes(results.read_bytes())
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.bin", secrets.token_bytes(6 * 2**20))
    return path


@pytest.mark.slow
def test_log_in_and_upload_over_https(deployment, certificates, samples, browser, tmp_path):
    deployment.run("challenge", "apply", samples.challenge_file(tmp_path / "challenge.yaml"))
    deployment.run("user", "create", "team-a", "--password-stdin", stdin=PASSWORD)
    results = padded(samples.results(), tmp_path / "results.zip")
    with Nginx(deployment.port, certificates) as nginx:
        deployment.serve(public_url=nginx.url)
        with browser.new_context(base_url=nginx.url, ignore_https_errors=True) as context:
            page = context.new_page()
            page.set_default_timeout(60_000)
            assert "max-age" in page.goto(f"/login?next={PHASE}").headers["strict-transport-security"]
            log_in(page, "team-a")
            page.locator("input[type=file]").set_input_files(results)
            page.get_by_role("button", name="Upload and score").click()
            expect(page.locator("#live")).to_have_attribute("data-status", "finished")
            assert page.url.startswith(nginx.url)
            assert {cookie["secure"] for cookie in context.cookies()} == {True}
        assert 'HTTP/2.0" 200' in nginx.requests()

        [token] = deployment.tokens("team-b")
        with httpx2.Client(
            base_url=f"{nginx.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            verify=certificates.client_context(),
            trust_env=False,
            timeout=120,
        ) as api:
            sent = api.post(f"{PHASE}/submissions", files={"file": results.read_bytes()})
            address = sent.url.join(sent.headers["Location"])
            assert str(address).startswith(nginx.url)
            assert api.get(address, params={"wait": 60}).json()["status"] == "finished"


@contextmanager
def through_nginx(certificates, protocol):
    """A client's socket, and the listener that stands in for Maskboard behind nginx."""
    context = certificates.client_context()
    context.set_alpn_protocols([protocol])
    with (
        socket.create_server((HOST, 0)) as upstream,
        Nginx(upstream.getsockname()[1], certificates) as nginx,
        context.wrap_socket(socket.create_connection((HOST, nginx.port), 60), server_hostname=HOST) as client,
    ):
        upstream.settimeout(60)
        assert client.selected_alpn_protocol() == protocol
        yield client, upstream


def frame(kind, payload=b"", flags=0, stream=1):
    return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload


def start_of_patch(protocol):
    """The start of a 4 GiB part of a resumable upload. The rest never follows."""
    headers = {"host": "maskboard.example.org", "upload-offset": "7", "content-length": str(4 * 2**30)}
    if protocol == "http/1.1":
        lines = ["PATCH /upload HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
        return "\r\n".join([*lines, "", ""]).encode() + PART
    fields = {":method": "PATCH", ":scheme": "https", ":path": "/upload"} | headers
    literals = "".join(f"\0{len(name):c}{name}{len(value):c}{value}" for name, value in fields.items())
    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, stream=0)
    return preface + frame(HEADERS, literals.encode(), END_HEADERS) + frame(DATA, PART)


@pytest.mark.parametrize("protocol", ["http/1.1", "h2"])
def test_a_patch_is_passed_on_as_it_arrives(certificates, protocol):
    with through_nginx(certificates, protocol) as (client, upstream):
        client.sendall(start_of_patch(protocol))
        with upstream.accept()[0] as passed_on, passed_on.makefile("rb") as request:
            passed_on.settimeout(60)
            head = list(iter(lambda: request.readline().strip().lower(), b""))
            assert head[0] == b"patch /upload http/1.1"
            assert {b"upload-offset: 7", b"x-forwarded-proto: https"} <= set(head)
            assert request.read(len(PART)) == PART


def test_an_http2_upload_may_have_megabytes_in_flight(certificates):
    """A client sends one window in each round trip, and nginx's own is 64 KiB."""
    with through_nginx(certificates, "h2") as (client, _upstream), client.makefile("rb") as answers:
        client.sendall(start_of_patch("h2"))
        while True:
            length, kind, _flags, stream = struct.unpack(">3sBBI", answers.read(9))
            payload = answers.read(int.from_bytes(length))
            if (kind, stream) == (WINDOW_UPDATE, 1):
                break
    assert int.from_bytes(payload) > 3 * 2**20
