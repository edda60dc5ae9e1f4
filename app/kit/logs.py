"""One JSON object a line, on standard error, so that users' text cannot forge an entry."""

import logging
import warnings

import structlog

log: structlog.stdlib.BoundLogger = structlog.get_logger("maskboard")


def configure_logging(level: int = logging.INFO) -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(), foreign_pre_chain=shared
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    # SQLAlchemy registers these classes before it has finished them, so a second thread may warn of one.
    warnings.filterwarnings("ignore", r"Class Annotated\w+ will not make use of SQL compilation caching")
    logging.getLogger("maskboard").setLevel(level)
