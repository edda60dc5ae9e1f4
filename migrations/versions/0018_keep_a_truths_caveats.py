"""Keep a truth's caveats beside it, and give them to the truths that are stored"""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

_NO_UNSEEN_LIST = (
    "These figures are not official. The list of unseen videos is lacking, so every object counts as seen."
)
# Their own downloads used to be taken for another protocol's.
_FALSELY_WARNED = ("mose", "mevis-v2")


def upgrade() -> None:
    op.add_column("truths", sa.Column("caveats", sa.JSON(), nullable=False, server_default="[]"))
    documents = (sa.column(name, sa.JSON) for name in ("summary", "caveats"))
    truths, connection = sa.table("truths", sa.column("id"), sa.column("protocol"), *documents), op.get_bind()
    for id_, protocol in connection.execute(sa.select(truths.c.id, truths.c.protocol)).all():
        summary = connection.execute(sa.select(truths.c.summary).where(truths.c.id == id_)).scalar_one()
        warnings = {warning["code"]: warning["message"] for warning in summary["warnings"]}
        caveats = [_NO_UNSEEN_LIST] if "no_unseen_list" in warnings else []
        if "other_protocol" in warnings and protocol not in _FALSELY_WARNED:
            caveats.append(warnings["other_protocol"])
        connection.execute(truths.update().where(truths.c.id == id_).values(caveats=caveats))
