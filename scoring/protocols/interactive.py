"""DAVIS 2018: the server plays a user who scribbles corrections. scoring/interactive/ holds its rules."""

from dataclasses import replace

from maskboard.protocols import F_COLUMNS, J_COLUMNS, Column, Davis
from maskboard.scoring.protocols.common.davis import INTERACTIVE_TEMPLATE


class Interactive(Davis):
    name = "interactive"
    title = "Interactive"
    summary = "DAVIS 2018; the server scribbles corrections"
    checked_against = "davisinteractive"
    takes_uploads = has_states = has_pictures = False
    columns = (
        Column("AUC", "AUC is the area under J&F against time."),
        Column("J&F@60s", "J&F@60s is that curve's value after 60 seconds."),
    )
    listing = replace(Davis.listing, position=4, templates=INTERACTIVE_TEMPLATE)

    @property
    def row_columns(self) -> tuple[Column, ...]:
        return J_COLUMNS[0], F_COLUMNS[0]

    @property
    def perfect_column(self) -> Column:
        """The curve starts at 0, so the area under it is never 1."""
        return self.columns[1]
