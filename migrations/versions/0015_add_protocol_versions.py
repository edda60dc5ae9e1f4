"""Store the protocol's version with each result, and what a track needs if its protocol goes missing"""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

_SOME_SCORES = sa.text(
    "SELECT e.scores FROM evaluations e JOIN submissions s ON s.id = e.submission_id"
    " JOIN phases p ON p.id = s.phase_id WHERE p.track_id = :track AND e.scores IS NOT NULL LIMIT 1"
).columns(scores=sa.JSON)


def upgrade() -> None:
    op.add_column(
        "evaluations", sa.Column("protocol_version", sa.Integer(), nullable=False, server_default="1")
    )
    op.add_column("tracks", sa.Column("protocol_facts", sa.JSON(), nullable=True))
    # The server fills in the rest as it starts. A protocol that was added by editing the package is gone
    # by then, and its board needs at least the columns' names.
    tracks = sa.table("tracks", sa.column("id"), sa.column("protocol_facts", sa.JSON))
    connection = op.get_bind()
    for id_ in connection.scalars(sa.select(tracks.c.id)).all():
        if scores := connection.scalar(_SOME_SCORES, {"track": id_}):
            facts = {"columns": [{"name": name} for name in scores]}
            connection.execute(tracks.update().where(tracks.c.id == id_).values(protocol_facts=facts))
