"""Run by Alembic. `app.schema.migrate` owns the connection and its transaction."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

import maskboard.app.operations.models  # noqa: F401
from maskboard.app.kit.database import Base


def _plain_type(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """A migration must not depend on where our own column types live."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    render_item=_plain_type,
)
context.run_migrations()
