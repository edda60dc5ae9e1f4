"""Columns for benchmarks that sort their expressions into kinds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from maskboard.scoring.contract.columns import Column
from maskboard.scoring.contract.metadata import Node


def with_groups(
    columns: Sequence[Column], groups: Sequence[str], *, weigh_equally: bool
) -> tuple[Column, ...]:
    """The columns, and then each again for each group, named like J_long.

    With `weigh_equally`, an overall figure is the mean of its groups' figures, and not of the rows.
    """

    def of_group(column: Column, group: str) -> Column:
        about = f"A figure that ends in {group} counts only those expressions."
        name, label = f"{column.name}_{group}", f"{column.name} ({group})"
        return replace(column, name=name, label=label, help=about, group=group, detail_of=column.name)

    parts = [[of_group(column, group) for column in columns] for group in groups]
    if weigh_equally:
        of_each = zip(columns, zip(*parts, strict=True), strict=True)
        columns = [replace(column, mean_of=its_parts) for column, its_parts in of_each]
    return (*columns, *(column for of_one_group in parts for column in of_one_group))


def group_at(place: Node, groups: Mapping[str, str]) -> str:
    """The group that a value in the metadata stands for."""
    if (group := groups.get(str(place.value))) is None:
        raise place.fault(f"must be one of {', '.join(groups)}")
    return group
