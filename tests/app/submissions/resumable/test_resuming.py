"""Real clients and a real server, with a poor connection between them."""

import hashlib
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from tusclient.client import TusClient

from maskboard import Client, ServerError
from tests.support.deployment import Deployment
from tests.support.poor_link import PoorLink
from tests.support.rig import until
from tests.support.samples import PHASE, REFERENCE
from tests.support.services import HOST, S3, free_port
from tests.support.site import PASSWORD
from tests.support.tus import PATCH, begin, offset_of, use

pytestmark = pytest.mark.slow
MIB = 2**20


def padded(path, source):
    """A zip may have anything in front of it. This one fills three parts."""
    path.write_bytes(hashlib.shake_128(b"padding").digest(20 * MIB) + source.read_bytes())
    return path


@pytest.fixture
def large(samples, tmp_path):
    return padded(tmp_path / "résultats.zip", samples.results())


@pytest.fixture
def served(site, tmp_path):
    """Real processes on the site's database and files."""
    site.apply()
    settings = {"data_dir": site.settings.data_dir, "database_url": site.settings.database_url}
    with Deployment(tmp_path / "served", **settings) as deployment:
        yield deployment


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def restart(served, web):
    web.kill()
    web.wait()
    return served.serve("--no-worker")


def test_a_public_client_resumes_on_another_machine_through_s3(deployment, samples, large, tmp_path):
    with S3() as s3:
        deployment.settings |= {"storage_url": s3.create_bucket(), **s3.env}
        deployment.settings.setdefault("database_url", f"sqlite:///{tmp_path}/shared.db")
        deployment.run("challenge", "apply", samples.challenge_file(tmp_path / "c.yaml"))
        [token], port = deployment.tokens("team-a"), free_port()
        first = deployment.serve("--no-worker")
        deployment.serve("--no-worker", port=port, data_dir=tmp_path / "other-machine")
        client = TusClient(f"{deployment.url}/api/v1{PHASE}/uploads", {"Authorization": f"Bearer {token}"})
        with large.open("rb") as content:
            begun = client.uploader(file_stream=content, chunk_size=3 * MIB, metadata={"filename": "a.zip"})
            begun.upload(stop_at=6 * MIB)
            first.kill()
            url = begun.url.replace(f":{deployment.port}/", f":{port}/")
            resumed = client.uploader(file_stream=content, url=url)
            assert resumed.offset == 6 * MIB
            resumed.upload()
        api = deployment.api(token, port)
        sent = use(api, url).json()
        assert (sent["filename"], sent["sha256"]) == ("a.zip", sha256(large))
        assert api.get(f"/submissions/{sent['id']}/file").content == large.read_bytes()


def test_our_client_outlasts_cuts_its_own_end_and_a_restart(site, served, large):
    team, web = site.user("team-a"), served.serve("--no-worker")
    with PoorLink(served.port, cut_after=5 * MIB, budget=8 * MIB) as link, ThreadPoolExecutor() as pool:
        with Client(link.url, team.token, patience=2) as impatient, pytest.raises(ServerError):
            impatient.submit(REFERENCE, large)
        link.budget = 14 * MIB
        flags = ("--no-check", "--url", link.url, "--token", team.token)
        command = pool.submit(served.command, "submit", REFERENCE, large, *flags)
        until(lambda: link.carried >= link.budget or command.done(), "the second run to be cut off")
        restart(served, web)
        link.budget = 100 * MIB
        assert command.result().returncode == 0, command.result().stderr
    [sent] = team.get(f"{PHASE}/submissions")["items"]
    assert (sent["filename"], sent["sha256"]) == ("résultats.zip", sha256(large))
    assert link.carried < 28 * MIB  # starting again even once would need more


def test_our_client_sends_truths_and_results_through_tus(site, served):
    organizer, team, seen = site.organizer(), site.user("team-a"), []
    before = organizer.get(f"{PHASE}/truth")["current"]["digest"]
    served.serve("--no-worker")

    def rewrite(data):
        seen.append(data)
        return data

    with PoorLink(served.port, rewrite=rewrite) as link:
        with Client(link.url, organizer.token) as client:
            assert client.upload_truth(REFERENCE, site.samples.truth(scene=2))["current"]["digest"] != before
        with Client(link.url, team.token) as client:
            assert client.submit(REFERENCE, site.samples.results())["sha256"] == sha256(
                site.samples.results()
            )
    assert sum(data.startswith(b"PATCH ") for data in seen) == 2


@pytest.mark.parametrize("is_truth", [False, True])
def test_the_page_outlasts_a_cut_a_reload_and_a_restart(site, served, browser, large, is_truth):
    person = site.organizer() if is_truth else site.user("team-a")
    if is_truth:
        padded(large, site.samples.truth(scene=2))
    web = served.serve("--no-worker")
    with PoorLink(served.port, budget=10 * MIB) as link, browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda fault: faults.append(fault))
        page.goto(f"{link.url}/login?next={PHASE}{'/truth' * is_truth}")
        page.get_by_label("User name").fill(person.name)
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        form = page.locator("form:has([data-resume-at])")

        def send_until_cut():
            form.locator("input[type=file]").set_input_files(large)
            form.get_by_role("button", name="Upload and").click()
            expect(form).to_contain_text("No connection to the server")

        send_until_cut()
        link.budget = 15 * MIB
        page.reload()
        expect(form).to_contain_text("MiB of résultats.zip. Choose the same file")
        send_until_cut()
        restart(served, web)
        link.budget = 100 * MIB
        expect(page.get_by_role("main")).to_contain_text("passed its check" if is_truth else sha256(large))
        assert (faults, person.get(f"{PHASE}/uploads")["items"]) == ([], [])
    assert link.carried < 28 * MIB  # starting again even once would need more


def test_silent_uploads_are_capped_and_closed_and_keep_what_they_sent(site, served):
    team, rival = site.user("team-a"), site.user("rival")
    web = served.serve("--no-worker", uploads_per_user=2, upload_idle_seconds=600)
    api = served.api(team.token)
    url = begin(api, 1000).headers["Location"]

    def stall(stack, method, path, headers):
        """Returns the first answer's status, and the connection."""
        connection = stack.enter_context(socket.create_connection((HOST, served.port), timeout=60))
        headers |= {"Authorization": f"Bearer {team.token}", "Content-Length": 1000, "Expect": "100-continue"}
        lines = [f"{method} {path} HTTP/1.1", "Host: localhost", *(f"{k}: {v}" for k, v in headers.items())]
        connection.sendall(("\r\n".join(lines) + "\r\n\r\n").encode())
        return int(connection.recv(4096).split()[1]), connection

    form = ("POST", f"/api/v1{PHASE}/submissions", {"Content-Type": "multipart/form-data; boundary=edge"})
    part = ("PATCH", url.removeprefix(served.url), PATCH | {"Upload-Offset": 0})
    with ExitStack() as stack:
        stalled = [stall(stack, *request) for request in (form, part, form, part)]
        assert [status for status, _ in stalled] == [100, 100, 429, 429]
        files = {"file": site.samples.results().read_bytes()}
        assert served.api(rival.token).post(f"{PHASE}/submissions", files=files).status_code == 202

    web.kill()
    web.wait()
    served.serve("--no-worker", uploads_per_user=1, upload_idle_seconds=2)
    with ExitStack() as stack:
        for request in (form, part):  # the second is admitted only if the first gave its place back
            status, connection = stall(stack, *request)
            connection.sendall(b"--edge\r\n")
            answer = connection.makefile("rb").read()  # which ends when the server closes
            assert (status, answer[:12], b"upload_idle" in answer) == (100, b"HTTP/1.1 408", True)
    assert offset_of(served.api(team.token), url) == 8
