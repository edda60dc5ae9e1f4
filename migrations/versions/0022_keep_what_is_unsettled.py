"""Keep what a conversion guessed, until an organizer settles it"""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.add_column("challenges", sa.Column("unsettled", sa.JSON(), nullable=False, server_default="[]"))
