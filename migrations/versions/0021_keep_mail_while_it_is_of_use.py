"""Keep a mail for as long as it is of use, and tell notices from account mail"""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("mails", sa.Column("is_bulk", sa.Boolean()))
    op.add_column("mails", sa.Column("expires_at", sa.DateTime()))
    tomorrow = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=1)
    mails = sa.table("mails", sa.column("is_bulk", sa.Boolean), sa.column("expires_at", sa.DateTime))
    op.execute(mails.update().values(is_bulk=False, expires_at=tomorrow))
    with op.batch_alter_table("mails") as batch:
        batch.alter_column("is_bulk", nullable=False)
        batch.alter_column("expires_at", nullable=False)
