"""Wake workers through Celery. The queue is in the database, so a lost or repeated message does no harm."""

import queue
import ssl
import threading
from contextlib import suppress

from celery import Celery

from maskboard.app.kit.logs import log
from maskboard.app.kit.settings import Settings

EVALUATE_TASK = "maskboard.evaluate"
_CERTIFICATE_ADVICE = (
    "Redis's certificate must come from a trusted authority, and name the host in MASKBOARD_BROKER_URL. "
    "For a private authority, add ?ssl_ca_certs=/path/to/ca.pem to that URL."
)


def create_celery(settings: Settings) -> Celery:
    celery = Celery("maskboard", broker=settings.broker, set_as_current=False)
    celery.conf.update(
        task_default_queue="maskboard",
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    if settings.broker.startswith("redis"):
        # Without these, publishing to a frozen Redis never returns.
        celery.conf.broker_transport_options = {"socket_timeout": 2, "socket_connect_timeout": 2}
    if settings.broker.startswith("rediss:"):
        # Celery would accept any certificate. The URL's own ssl_ options, if it has any, replace these.
        celery.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return celery


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._celery = create_celery(settings)
        self._wake_ups: queue.Queue[bool] = queue.Queue(maxsize=32)
        self._sender = threading.Thread(target=self._send_wake_ups, name="broker", daemon=True)
        self._sender.start()

    def wake_worker(self) -> None:
        """Wake a worker, after the commit. This never blocks or fails: workers also look for work unasked."""
        with suppress(queue.Full):
            self._wake_ups.put_nowait(True)

    def ping(self) -> None:
        try:
            with self._celery.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                connection.default_channel.queue_declare(self._celery.conf.task_default_queue)
        except Exception as error:
            _explain_refused_certificate(error)
            raise

    def close(self) -> None:
        with suppress(queue.Full):
            self._wake_ups.put_nowait(False)

    def _send_wake_ups(self) -> None:
        while self._wake_ups.get():
            try:
                self._celery.send_task(EVALUATE_TASK)
            except Exception as error:
                log.warning("broker_unreachable", error=type(error).__name__)
                _explain_refused_certificate(error)
        self._celery.close()


def _explain_refused_certificate(error: Exception) -> None:
    # The libraries wrap the ssl module's error twice, and keep only its text.
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        log.error("broker_certificate_refused", error=str(error), advice=_CERTIFICATE_ADVICE)
