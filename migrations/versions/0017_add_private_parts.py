"""Let a phase have a private part"""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("phases", sa.Column("private_sequences", sa.JSON()))
    op.add_column("phases", sa.Column("private_share", sa.Double()))
    op.add_column("phases", sa.Column("private_draw", sa.JSON()))
    op.add_column("submissions", sa.Column("private_rank_score", sa.Double()))
    op.add_column("evaluations", sa.Column("whole_id", sa.Integer()))
