"""DAVIS 2018: the server plays a user who scribbles corrections. scoring/interactive/ holds its rules."""

from maskboard.scoring.contract.columns import Column
from maskboard.scoring.protocols.common.davis import F_COLUMNS, INTERACTIVE_TEMPLATE, J_COLUMNS, Davis


class Interactive(Davis):
    name = "interactive"
    title = "Interactive"
    summary = "DAVIS 2018; the server scribbles corrections"
    position = 4
    templates = INTERACTIVE_TEMPLATE
    takes_uploads = False
    columns = (
        Column("AUC", "AUC is the area under J&F against time."),
        Column("J&F@60s", "J&F@60s is that curve's value after 60 seconds."),
    )

    @property
    def row_columns(self) -> tuple[Column, ...]:
        return J_COLUMNS[0], F_COLUMNS[0]

    @property
    def perfect_column(self) -> Column:
        """The curve starts at 0, so the area under it is never 1."""
        return self.columns[1]
