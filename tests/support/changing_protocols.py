"""One protocol as it changes and breaks. A worker's sandbox imports these by name."""

from math import nan

from maskboard.protocols import Column, Measure, SemiSupervised


class First(SemiSupervised):
    name = "cells"
    title = "Cells"


def misses(true, predicted):
    return (true != predicted).mean()


class Second(SemiSupervised):
    """It has none of the first version's columns, and ranks the other way round."""

    name = "cells"
    title = "Cells"
    version = 2
    measures = (*SemiSupervised.measures, Measure("misses", "Misses", of_masks=misses))
    columns = (Column("Misses", "Misses is the share of wrong pixels.", lambda c: c["misses"].mean()),)


def divide_by_zero(true, predicted):
    return 1 / 0


class Raising(Second):
    name = "cells"
    measures = (*SemiSupervised.measures, Measure("misses", "Misses", of_masks=divide_by_zero))


class NanInAFrame(Second):
    """Its column would hide the NaN."""

    name = "cells"
    measures = (*SemiSupervised.measures, Measure("misses", "Misses", of_masks=lambda true, predicted: nan))
    columns = (Column("Misses", "Help.", lambda curves: (curves["misses"] > 0.5).mean()),)


class NanInARow(First):
    """Its `combine` would hide the NaN."""

    name = "cells"
    columns = (Column("Misses", "Help.", lambda curves: nan),)

    def combine(self, states):
        return {"Misses": 0.5}


class NanInAll(First):
    name = "cells"

    def combine(self, states):
        return super().combine(states) | {"J-Mean": nan}
