"""OVIS: YouTube-VIS's task among heavily occluded objects, with further figures by level of occlusion."""

from typing import Any

from maskboard.protocols import Listing, Node, Range, YouTubeVis, mean_or_none

_LEVELS = {"no_occlusion": 0, "slight_occlusion": 0.25, "severe_occlusion": 0.75}


class Ovis(YouTubeVis):
    name = "ovis"
    title = "OVIS"
    summary = "heavily occluded objects are found and tracked"
    checked_against = "the OVIS authors' scorer"
    truth_help = "A file with annotations, such as annotations_valid.json."
    choices = ()
    listing = Listing(position=31, signature=(r"annotations_(train|valid|test)\.json",))
    ranges = (
        *YouTubeVis.ranges,
        Range("_SO", "Slightly occluded", "occlusion", 0, 0.25),
        Range("_MO", "Moderately occluded", "occlusion", 0.25, 0.5),
        Range("_HO", "Heavily occluded", "occlusion", 0.5, 1),
    )

    def about_track(self, annotation: Node) -> dict[str, Any]:
        """A track's occlusion is the mean over the more occluded half of the frames that show it."""
        frames = [frame for frame in annotation["occlusion"].elements() if frame.value is not None]
        if unknown := [frame for frame in frames if frame.text() not in _LEVELS]:
            raise unknown[0].fault(f"must be null, or one of {', '.join(_LEVELS)}")
        levels = sorted(_LEVELS[frame.text()] for frame in frames)
        return super().about_track(annotation) | {"occlusion": mean_or_none(levels[len(levels) // 2 :])}
