"""rediss://, against a real Redis whose certificate comes from a private authority."""

import pytest
from kombu.exceptions import OperationalError

from maskboard.app.kit.broker import Broker
from maskboard.app.kit.settings import Settings
from tests.support.deployment import Deployment
from tests.support.fronts import TlsRedis
from tests.support.samples import PHASE
from tests.support.services import HOST, wait_until


@pytest.fixture(scope="module")
def redis(certificates):
    with TlsRedis(certificates) as server:
        yield server


def ping(url):
    broker = Broker(Settings(broker_url=url))
    try:
        broker.ping()
    finally:
        broker.close()


@pytest.mark.parametrize("query", ["", "?ssl_check_hostname=true"])
def test_an_unknown_authority_is_refused(redis, query):
    with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
        ping(redis.url + query)


@pytest.mark.parametrize("named_in", ["url", "environment"])
def test_a_known_authority_vouches_for_the_named_host_only(redis, certificates, monkeypatch, named_in):
    url = redis.url
    if named_in == "url":
        url += f"?ssl_ca_certs={certificates.authority}"
    else:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))
    ping(url)
    with pytest.raises(OperationalError, match="Hostname mismatch"):
        ping(url.replace(HOST, "localhost"))


def test_the_check_can_be_turned_off(redis):
    ping(f"{redis.url}?ssl_cert_reqs=none")


def test_a_misspelt_option_does_not_turn_it_off(redis):
    with pytest.raises(ValueError, match="ssl_cert_reqs must be"):
        ping(f"{redis.url}?ssl_cert_reqs=require")


@pytest.mark.slow
def test_a_refused_certificate_stops_no_scoring_and_the_logged_advice_mends_it(
    redis, certificates, samples, tmp_path
):
    with Deployment(tmp_path, broker_url=redis.url) as site:
        site.run("challenge", "apply", samples.challenge_file(tmp_path / "challenge.yaml"))
        api = site.api(*site.tokens("team-a"))

        def submit(seed):
            sent = api.post(f"{PHASE}/submissions", files={"file": samples.results(0.8, seed).read_bytes()})
            return api.get(sent.headers["Location"], params={"wait": 60}).json()["status"]

        site.worker()
        wait_until(lambda: "add ?ssl_ca_certs=" in site.log.read_text(), 120, "the worker's advice")
        web = site.serve("--no-worker")
        assert api.get(f"{site.url}/readyz").json()["broker"] == "unreachable"
        assert submit(1) == "finished"
        assert "worker_woken" not in site.log.read_text()

        web.terminate()
        web.wait(60)
        site.serve(broker_url=f"{redis.url}?ssl_ca_certs={certificates.authority}")
        assert submit(2) == "finished"
        wait_until(lambda: "worker_woken" in site.log.read_text(), 120, "a message through Redis")
