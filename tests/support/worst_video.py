"""A protocol with the DAVIS rows and columns, whose ranking score is no mean of those rows."""

from maskboard.protocols import SemiSupervised


class WorstVideo(SemiSupervised):
    name = "worst-video"
    title = "Worst video"
    summary = "J&F-Mean is that of the worst video"

    @property
    def attribute_column(self):
        return self.ranked_by

    def combine(self, states):
        combine = super().combine
        return combine(states) | {"J&F-Mean": min(combine([state])["J&F-Mean"] for state in states)}
