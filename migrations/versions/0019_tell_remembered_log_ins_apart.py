"""Tell a log-in that the provider asked for from one that it remembered"""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    for table, name in (("credentials", "remembered"), ("provider_visits", "confirms")):
        op.add_column(table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
