"""M3-VOS: objects that melt, boil or break. It is scored as VOST is, and also piece by piece."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import label
from scipy.optimize import linear_sum_assignment

from maskboard.protocols import Column, Measure, Vost

SIDES_AND_CORNERS = np.ones((3, 3))


def j_by_piece(true: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> float:
    """The mean J of the true pieces, paired one to one with the predicted pieces so that it is highest."""
    true_labels, true_count = label(true, SIDES_AND_CORNERS)
    predicted_labels, predicted_count = label(predicted, SIDES_AND_CORNERS)
    if not true_count or not predicted_count:
        return 0  # The official scorer gives 0 even where both masks are empty.

    # Only pieces that overlap can add to the sum, so the table stays small for a speckled mask.
    both = true & predicted
    true_pieces, rows = np.unique(true_labels[both], return_inverse=True)
    predicted_pieces, columns = np.unique(predicted_labels[both], return_inverse=True)
    shared = np.zeros((len(true_pieces), len(predicted_pieces)))
    np.add.at(shared, (rows, columns), 1)

    true_areas = np.bincount(true_labels[true])[true_pieces]
    predicted_areas = np.bincount(predicted_labels[predicted])[predicted_pieces]
    j = shared / (true_areas[:, None] + predicted_areas - shared)
    return float(j[linear_sum_assignment(j, maximize=True)].sum() / true_count)


J_CC = Column(
    "J_cc-Mean",
    "J_cc is the mean J of an object's connected pieces. Spare predicted pieces cost nothing.",
    lambda curves: curves["j_cc"].mean(),
)


class M3Vos(Vost):
    name = "m3-vos"
    title = "M3-VOS"
    summary = "objects that change their phase; the first frame is given"
    version = 1
    checked_against = "zixuan-chen/M3VOS_Experiment at 6e0bcc8, on synthetic masks"
    truth_help = "The download as it unpacks: ImageSets/val.txt, and Annotations/VIDEO/0000000.png."
    listing = replace(Vost.listing, signature=(r"ImageSets/[^/]+\.txt", r"Annotations/[^/]+/\d{7}\.png"))
    measures = (*Vost.measures, Measure("j_cc", "J_cc", column=J_CC.name, of_masks=j_by_piece))
    columns = (*Vost.columns, J_CC)

    @property
    def ranked_by(self) -> Column:
        return self.column("J-Mean")
