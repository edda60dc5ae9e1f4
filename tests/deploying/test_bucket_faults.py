"""A stand-in for an S3 service that throttles, has no bulk delete, or refuses to delete."""

import io
import threading
import time
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from maskboard.app.kit import files
from maskboard.app.operations.doctor import CHECKS


class Bucket(BaseHTTPRequestHandler):
    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if time.monotonic() < self.server.throttles_until:
            return self.answer(503, b"<Error><Code>SlowDown</Code></Error>")
        self.server.objects[self.path.partition("?")[0]] = body
        return self.answer(200)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.path.endswith("?delete"):
            return self.answer(501)
        return self.answer(200, b"<Result><UploadId>1</UploadId><ETag>1</ETag></Result>")

    def do_GET(self):
        body = self.server.objects.get(self.path)
        self.answer(404) if body is None else self.answer(200, body)

    def do_DELETE(self):
        if self.path in self.server.locked:
            return self.answer(403, b"<Error><Code>AccessDenied</Code></Error>")
        self.server.objects.pop(self.path, None)
        return self.answer(204)

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("ETag", "1")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def bucket(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.objects, server.locked, server.throttles_until = {}, set(), 0
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        for name in ("AWS_ALLOW_HTTP", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "true")
        yield server
        server.shutdown()


@pytest.fixture
def site(make_site, bucket):
    return make_site(storage_url="s3://masks")


def stored(db):
    with files.storing(db, "reports", io.BytesIO(b"a report"), ".pdf") as file:
        files.keep(db, file)
        db.commit()
    return file


@pytest.mark.slow
def test_an_upload_outlasts_three_seconds_of_throttling(site, bucket):
    bucket.throttles_until = time.monotonic() + 3
    with site.db() as db:
        stored(db)
    assert list(bucket.objects.values()) == [b"a report"]


def test_a_failed_delete_is_reported_and_tried_again(site, bucket, caplog):
    (check,) = [check for check in CHECKS if check.part == "Store"]
    with site.db() as db:
        file = stored(db)
        bucket.locked = set(bucket.objects)
        files.remove(file)
        file.removed_at -= timedelta(hours=2)
        files.delete_removed(db)
        assert ("delete_failed" in caplog.text, len(bucket.objects)) == (True, 1)
        assert check.run(site.backend).detail == "It still holds 1 removed file."

        bucket.locked = set()
        files.delete_removed(db)
    assert (bucket.objects, check.run(site.backend).state) == ({}, "ok")
