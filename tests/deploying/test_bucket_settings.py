"""The AWS_* variables as people mistype them. Nothing here opens a connection."""

from datetime import timedelta

import obstore
import pytest

from maskboard.app.kit.settings import Settings
from maskboard.app.kit.stores import open_store


@pytest.fixture
def bucket_with(monkeypatch):
    def bucket_with(**variables):
        keys = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"}
        for name, value in (keys | variables).items():
            monkeypatch.setenv(name, value)
        return open_store(Settings(storage_url="s3://masks"))

    return bucket_with


def address_of(store):
    """Signing is arithmetic on the keys, and sends nothing."""
    return obstore.sign(store.bucket, "GET", "key", timedelta(minutes=1)).partition("?")[0]


@pytest.mark.parametrize("variable", ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT"])
@pytest.mark.parametrize(
    "endpoint",
    [
        "localhost:9000",
        "127.0.0.1",
        "https://",
        "https:/localhost",
        "https://localhost ",
        "https://localhost:x",
    ],
)
def test_a_broken_endpoint_is_named(bucket_with, variable, endpoint):
    with pytest.raises(OSError, match=f"^{variable} must be a whole address"):
        bucket_with(**{variable: endpoint})


def test_an_endpoint_without_tls_must_be_allowed(bucket_with):
    with pytest.raises(OSError, match="set AWS_ALLOW_HTTP=true"):
        bucket_with(AWS_ENDPOINT_URL="http://127.0.0.1:9000")


@pytest.mark.parametrize("endpoint", ["https://[::1]:9000", "https://localhost/s3"])
def test_a_whole_endpoint_is_used(bucket_with, endpoint):
    assert address_of(bucket_with(AWS_ENDPOINT_URL=endpoint)) == f"{endpoint}/masks/key"


def test_a_blank_variable_counts_as_unset(bucket_with):
    unset = address_of(bucket_with())
    assert address_of(bucket_with(AWS_ENDPOINT_URL="", AWS_REGION=" ", AWS_ALLOW_HTTP="")) == unset
