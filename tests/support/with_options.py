"""A protocol with options of its own, to install with MASKBOARD_PROTOCOL_PATH."""

from maskboard.protocols import SCORED_FRAMES, Option, SemiSupervised


def whole_number(text):
    if not text.isdecimal() or int(text) < 1:
        raise ValueError("Give a whole number from 1.")


class Sampled(SemiSupervised):
    name = "sampled"
    title = "Sampled"
    summary = "only some frames are scored"
    choices = (
        SCORED_FRAMES,
        Option("step", "One frame in so many is scored.", default="1", check=whole_number),
        Option("count_from", "The end of a sequence from which frames are counted.", ("start", "end")),
    )

    def scored_frames(self, frames):
        frames, step = super().scored_frames(frames), int(self.option("step"))
        return frames[::step] if self.option("count_from") == "start" else frames[::-step][::-1]
