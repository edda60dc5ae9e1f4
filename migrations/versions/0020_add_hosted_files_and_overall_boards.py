"""Add hosted files and overall boards"""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("challenges", sa.Column("overall", sa.JSON(), nullable=False, server_default="[]"))
    op.create_table(
        "hosted_files",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("challenge_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("audience", sa.String(32), nullable=False),
        sa.Column("file_id", sa.Integer(), nullable=False),
        sa.Column("fingerprints", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["challenge_id"], ["challenges.id"], name="fk_hosted_files_challenge_id"),
        sa.ForeignKeyConstraint(["file_id"], ["files.id"], name="fk_hosted_files_file_id"),
        sa.PrimaryKeyConstraint("id", name="pk_hosted_files"),
        sa.UniqueConstraint("challenge_id", "name", name="uq_hosted_files_challenge_id_name"),
    )
