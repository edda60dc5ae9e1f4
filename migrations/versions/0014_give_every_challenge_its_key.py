"""Give every challenge the key that keeps another from differing by letter case alone"""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    challenges = sa.table("challenges", sa.column("id"), sa.column("slug"), sa.column("slug_key"))
    row, connection = challenges.c, op.get_bind()
    taken = set(connection.scalars(sa.select(row.slug_key)))
    keyless = sa.select(row.id, row.slug).where(row.slug_key.is_(None)).order_by(row.id)
    for id_, slug in connection.execute(keyless).all():
        # Two that already differ by case alone keep their addresses. No slug has a space.
        key = f"{slug.lower()} {id_}" if slug.lower() in taken else slug.lower()
        taken.add(key)
        connection.execute(challenges.update().where(row.id == id_).values(slug_key=key))
    with op.batch_alter_table("challenges") as table:
        table.alter_column("slug_key", existing_type=sa.Text(), nullable=False)
