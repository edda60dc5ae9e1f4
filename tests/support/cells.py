from maskboard.protocols import Column, Measure, SemiSupervised


def dice(true, predicted):  # one target in one frame, as 2-D boolean arrays
    return 2 * (true & predicted).sum() / max(true.sum() + predicted.sum(), 1)


class Cells(SemiSupervised):
    name = "cells"
    title = "Cells"
    summary = "cells are judged by Dice, and by their worst video"
    version = 1
    measures = (*SemiSupervised.measures, Measure("dice", "Dice", of_masks=dice))
    columns = (
        Column("Worst", "Worst is Dice in the worst video."),  # It has no value for a row.
        Column("Dice", "Dice is the overlap.", lambda curves: curves["dice"].mean()),
        *SemiSupervised.columns,
    )

    def combine(self, states):
        combine = super().combine
        return combine(states) | {"Worst": min(combine([state])["Dice"] for state in states)}
