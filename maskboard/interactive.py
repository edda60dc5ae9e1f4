"""A client for the interactive track."""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import ArrayLike

from maskboard.client import Client, Json, ServerError, phase_path
from maskboard.scoring.compat import Self
from maskboard.scoring.interactive.baseline import segment as follow_scribbles
from maskboard.scoring.interactive.rle import encode_masks
from maskboard.scoring.interactive.scribbles import Scribble, stroke_pixels

__all__ = ["InteractiveSession", "Scribble", "Turn", "follow_scribbles", "stroke_pixels"]


@dataclass(frozen=True)
class Turn:
    sequence: str
    scribble_idx: int
    interaction: int  # 1 begins a new sample
    scribbles: tuple[Scribble, ...]  # this sample's so far, the newest last
    shape: tuple[int, int, int]  # of the masks to submit: frames, height, width
    objects: int


class InteractiveSession:
    """One attempt at an interactive phase. Iterate over it, and `submit` masks for each turn.

    A turn that gets no masks ends its sample, and the end of the `with` block has the session scored.
    `phase` and `patience` are as for `Client`.
    """

    def __init__(
        self,
        url: str,
        token: str,
        phase: str,
        *,
        method: str = "",
        description: str = "",
        patience: float = 60,
    ) -> None:
        self.summary: Json | None = None
        self._phase, self._path = phase, f"{phase_path(phase)}/interactive/api"
        self._about = {"method": method, "description": description}
        self._client = Client(url, token, patience=patience)
        self._key = secrets.token_hex(32)
        self._opened = False
        self._turn: Turn | None = None
        self._answer: Scribble | None = None
        self._began = self._seconds_left = 0.0
        self._turns = self._play()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_error: object) -> None:
        # After a fault in the block, that fault is the one to report.
        with closing(self._client), suppress(*[ServerError] if kind else []):
            if self._opened:
                self.finish()

    def __iter__(self) -> Iterator[Turn]:
        return self._turns

    def submit(self, masks: ArrayLike, *, candidates: Iterable[int] | None = None) -> None:
        """Send object ids, shaped like `turn.shape`. The next scribble is on the worst of `candidates`."""
        seconds, turn, ids = time.monotonic() - self._began, self._turn, np.asarray(masks)
        if turn is None:
            raise RuntimeError("Submit masks once for each turn, inside `for turn in session`.")
        if ids.shape != turn.shape:
            raise ValueError(f"The masks of {turn.sequence} must be shaped {turn.shape}, not {ids.shape}.")
        body = {
            "sequence": turn.sequence,
            "scribble_idx": turn.scribble_idx,
            "interaction": turn.interaction,
            "timing": seconds,
            "pred_masks": encode_masks(ids, turn.objects),
            "next_scribble_frame_candidates": None if candidates is None else list(map(int, candidates)),
        }
        self._answer = self._call("POST", "evaluation/interaction", json=body)
        self._turn = None
        self._seconds_left -= seconds

    def report(self) -> dict[str, list[Any]]:
        """Fetch the session's timings, and such scores as the phase shows, by column."""
        return dict(self._call("GET", "evaluation/report"))

    def finish(self) -> Json:
        """Have the session scored on what it has done. The answer is also kept as `summary`."""
        self.summary = dict(self._call("POST", "evaluation/finish"))
        return self.summary

    def _play(self) -> Iterator[Turn]:
        samples, seconds_per_object, interactions = self._call("GET", "dataset/samples", params=self._about)
        self._opened = True
        videos = {video["name"]: video for video in self._client.manifest(self._phase)["sequences"]}
        for sequence, index in samples:
            video = videos[sequence]
            shape = (len(video["frames"]), video["height"], video["width"])
            self._seconds_left = seconds_per_object * video["objects"]
            self._answer = self._call("GET", f"dataset/scribbles/{quote(sequence, safe='')}/{index:03d}")
            scribbles: tuple[Scribble, ...] = ()
            while self._answer and len(scribbles) < interactions and self._seconds_left > 0:
                scribbles, self._answer = (*scribbles, self._answer), None
                self._turn = Turn(sequence, index, len(scribbles), scribbles, shape, video["objects"])
                self._began = time.monotonic()
                yield self._turn
        self._turn = None

    def _call(self, verb: str, path: str, **options: Any) -> Any:
        headers = {"Session-Key": self._key}
        return self._client.request(verb, f"{self._path}/{path}", headers=headers, **options).json()
