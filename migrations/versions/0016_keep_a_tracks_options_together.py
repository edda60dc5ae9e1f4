"""Keep a track's options in one column, so that a protocol can declare its own"""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

DEFAULTS = {"scored_frames": "inner", "objects": "first-frame"}


def upgrade() -> None:
    op.add_column("tracks", sa.Column("options", sa.JSON(), nullable=False, server_default="{}"))
    tracks = sa.table("tracks", sa.column("id"), sa.column("options", sa.JSON()), *map(sa.column, DEFAULTS))
    connection = op.get_bind()
    for track in connection.execute(sa.select(tracks)).mappings().all():
        if options := {name: track[name] for name, default in DEFAULTS.items() if track[name] != default}:
            connection.execute(tracks.update().where(tracks.c.id == track["id"]).values(options=options))
    with op.batch_alter_table("tracks") as table:
        for name in DEFAULTS:
            table.drop_column(name)
