"""Seeded synthetic videos of moving shapes, with their truth and imperfect results for them."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Mask = NDArray[np.uint8]

# Each kind of motion, with the attributes that it gives a sequence.
MOTIONS = {
    "orbit": (),
    "pillar": ("OCC",),
    "morph": ("DEF",),
    "dash": ("FM",),
    "zoom": ("SV",),
    "exit": ("OV",),
    "tumble": ("DEF", "FM"),
    "ambush": ("FM", "OCC"),
    "bloom": ("DEF", "SV"),
    "glide": (),
}
MAX_OBJECTS = 16  # leaves room for distractors among the 20 proposals that a submission may hold
HARMONICS = np.arange(2, 6)
PILLAR = (0.44, 0.56)  # where an occluder stands, as shares of the width


@dataclass(frozen=True)
class Blob:
    """A blob frame by frame: its centre and radius in pixels, and the ripples of its outline."""

    x: NDArray[np.float64]
    y: NDArray[np.float64]
    radius: NDArray[np.float64]
    ripples: NDArray[np.complex128]  # frames by harmonics


@dataclass(frozen=True)
class Video:
    name: str
    attributes: tuple[str, ...]
    shapes: tuple[Blob, ...]


@dataclass(frozen=True)
class Scene:
    seed: int
    frames: int
    width: int
    height: int
    videos: tuple[Video, ...]


def make_scene(
    seed: int,
    *,
    sequences: int = 6,
    frames: int = 16,
    width: int = 320,
    height: int = 180,
    max_objects: int = 3,
) -> Scene:
    """The first sequence has `max_objects` objects, the next one fewer, and so on in a cycle."""
    if sequences < 1 or frames < 1 or not 1 <= max_objects <= MAX_OBJECTS:
        raise ValueError(f"A scene needs a sequence, a frame and 1 to {MAX_OBJECTS} objects.")
    if width < 16 or height < max(16, 6 * max_objects):
        raise ValueError("A scene needs frames of at least 16 by 16 pixels, and 6 rows for each object.")
    videos = []
    for index in range(sequences):
        rng = np.random.default_rng([seed, index])
        lap, kind = divmod(index, len(MOTIONS))
        motion = list(MOTIONS)[kind]
        count = max_objects - index % max_objects
        shapes = tuple(_shape(rng, motion, lane, count, frames, width, height) for lane in range(count))
        tags = MOTIONS[motion] + (("BC",) if rng.random() < 0.4 else ())
        name = f"synthetic-{motion}" + (f"-{lap + 1}" if lap else "")
        videos.append(Video(name, tuple(sorted(tags)), shapes))
    return Scene(seed, frames, width, height, tuple(videos))


def write_truth(scene: Scene, dest_zip: Path, *, subset: str = "val", images: bool = True) -> None:
    """Write the scene's truth as a DAVIS root."""
    with zipfile.ZipFile(dest_zip, "w") as archive:
        names = "".join(f"{video.name}\n" for video in scene.videos).encode()
        for year in (2017, 2019):
            _add(archive, f"DAVIS/ImageSets/{year}/{subset}.txt", names)
        for index, video in enumerate(scene.videos):
            backdrop = _backdrop(scene, index) if images else None
            for frame, mask in enumerate(_masks(scene, video, dict(enumerate(video.shapes, 1)))):
                stem, png = f"480p/{video.name}/{frame:05d}", _png(mask)
                _add(archive, f"DAVIS/Annotations/{stem}.png", png)
                _add(archive, f"DAVIS/Annotations_unsupervised/{stem}.png", png)
                if backdrop is not None:
                    _add(archive, f"DAVIS/JPEGImages/{stem}.jpg", _photo(backdrop, mask))


def write_results(
    scene: Scene, dest_zip: Path, *, quality: float, seed: int, proposals: bool = False
) -> None:
    """Write the masks of a method that drifts: perfect at quality 1. `proposals` adds stray ids too."""
    clips = predicted_clips(scene, quality=quality, seed=seed, proposals=proposals)
    with zipfile.ZipFile(dest_zip, "w") as archive:
        archive.comment = f"Synthetic results, seed {seed}".encode()
        for name, masks in clips.items():
            for frame, mask in enumerate(masks):
                _add(archive, f"{name}/{frame:05d}.png", _png(mask))


def true_clips(scene: Scene) -> dict[str, Iterator[Mask]]:
    """Each video's masks, which are drawn as they are read."""
    return {video.name: _masks(scene, video, dict(enumerate(video.shapes, 1))) for video in scene.videos}


def predicted_clips(
    scene: Scene, *, quality: float, seed: int, proposals: bool = False
) -> dict[str, Iterator[Mask]]:
    """The masks that `write_results` writes."""
    if not 0 <= quality <= 1:
        raise ValueError("Quality runs from 0 to 1.")
    clips = {}
    for index, video in enumerate(scene.videos):
        rng = np.random.default_rng([scene.seed, index, seed, 1])
        error = (1 - quality) * (1 + 0.25 * len(video.attributes)) * rng.uniform(0.5, 1.3)
        shapes = [_degrade(rng, shape, error) for shape in video.shapes]
        if proposals:
            shapes = [_distractor(rng, scene) for _ in range(rng.integers(1, 5))] + shapes
        ids = rng.permutation(len(shapes)) if proposals else np.arange(len(shapes))
        by_id = {int(id_) + 1: shape for id_, shape in zip(ids, shapes, strict=True)}
        clips[video.name] = _masks(scene, video, by_id)
    return clips


def write_files(files: Iterable[tuple[str, bytes]], dest_zip: Path) -> None:
    with zipfile.ZipFile(dest_zip, "w") as archive:
        for name, data in files:
            _add(archive, name, data)


def attributes_yaml(scene: Scene) -> str:
    """A db_info.yaml. As in DAVIS, stability is not asked of sequences with occlusion or deformation."""
    lines = ["# Synthetic data", "sequences:"]
    for video in scene.videos:
        stable = not {"DEF", "OCC", "OV"} & set(video.attributes)
        lines += [
            f"  - name: {video.name}",
            f"    attributes: [{', '.join(video.attributes)}]",
            f"    eval_t: {str(stable).lower()}",
        ]
    return "\n".join(lines) + "\n"


def _shape(
    rng: np.random.Generator, motion: str, lane: int, lanes: int, frames: int, width: int, height: int
) -> Blob:
    """Make a moving object. It starts in its own lane, clear of the pillar, so frame 0 shows them all."""
    tags, time = MOTIONS[motion], np.linspace(0, 1, frames)
    start, end = rng.uniform(0.15, 0.28), 1.08 if "OV" in tags else rng.uniform(0.68, 0.85)
    travelled = np.sin(time * np.pi * rng.uniform(1.4, 1.9)) ** 2 if "FM" in tags else time
    sway = 0.12 * np.sin(2 * np.pi * time * rng.uniform(0.5, 1))
    if motion == "orbit":
        travelled, sway = 0.3 * (1 - np.cos(2 * np.pi * time)), 0.2 * np.sin(2 * np.pi * time)
    x = start + (end - start) * travelled
    if rng.random() < 0.5:
        x = 1 - x
    y = (lane + 0.5) / lanes + sway * (1 if lane < lanes / 2 else -1)
    size = min(0.2 * min(width, height), 0.42 * height / lanes) * rng.uniform(0.7, 1)
    radius = size * (0.6 + 0.9 * time if "SV" in tags else np.ones(frames))
    phases = rng.uniform(0, 2 * np.pi, 4) + np.outer(time, HARMONICS * rng.uniform(-1, 1))
    strength = rng.uniform(0.1, 0.4, 4) / HARMONICS
    if "DEF" in tags:
        phases += np.outer(time, rng.uniform(-8, 8, 4))
        strength *= 1.6
    return Blob(x * width, y * height, radius, strength * np.exp(1j * phases))


def _degrade(rng: np.random.Generator, shape: Blob, error: float) -> Blob:
    frames = len(shape.x)
    drift = rng.normal(size=(3, 1)) * np.linspace(0.3, 1, frames) + 0.25 * rng.normal(size=(3, frames))
    radius = shape.radius * np.exp(0.25 * error * drift[2])
    if rng.random() < 0.3 * error:  # the method loses the object for good
        radius[int(frames * rng.uniform(0.6, 1)) + 1 :] = 0
    jitter = rng.normal(size=shape.ripples.shape) + 1j * rng.normal(size=shape.ripples.shape)
    return replace(
        shape,
        x=shape.x + 0.55 * error * shape.radius * drift[0],
        y=shape.y + 0.4 * error * shape.radius * drift[1],
        radius=radius,
        ripples=shape.ripples + 0.06 * error * jitter,
    )


def _distractor(rng: np.random.Generator, scene: Scene) -> Blob:
    still = np.ones(scene.frames)
    x, y, size = rng.uniform(0.05, 0.95), rng.uniform(0.05, 0.95), rng.uniform(0.04, 0.08)
    ripples = np.zeros((scene.frames, len(HARMONICS)), dtype=np.complex128)
    return Blob(still * x * scene.width, still * y * scene.height, still * size * scene.height, ripples)


def _masks(scene: Scene, video: Video, shapes: dict[int, Blob]) -> Iterator[Mask]:
    """Draw a video's masks. Later shapes cover earlier ones, and the pillar covers them all."""
    for frame in range(scene.frames):
        mask = np.zeros((scene.height, scene.width), dtype=np.uint8)
        for id_, shape in shapes.items():
            x, y, radius, ripples = shape.x[frame], shape.y[frame], shape.radius[frame], shape.ripples[frame]
            reach = radius * (1 + np.abs(ripples).sum()) + 1
            rows = np.arange(max(0, int(y - reach)), min(scene.height, int(y + reach) + 1))
            columns = np.arange(max(0, int(x - reach)), min(scene.width, int(x + reach) + 1))
            offset = (columns - x) + 1j * (rows[:, None] - y)
            turn = np.exp(1j * np.angle(offset))
            outline = 1 + (turn**2 * np.polyval(ripples[::-1], turn)).real
            inside_rows, inside_columns = np.nonzero(np.abs(offset) < radius * outline)
            mask[rows[inside_rows], columns[inside_columns]] = id_
        if "OCC" in video.attributes:
            mask[:, _pillar(scene)] = 0
        yield mask


def _pillar(scene: Scene) -> slice:
    return slice(int(PILLAR[0] * scene.width), int(PILLAR[1] * scene.width))


def _backdrop(scene: Scene, index: int) -> Mask:
    rng, tags = np.random.default_rng([scene.seed, index, 2]), scene.videos[index].attributes
    patches = rng.integers(40, 200, (9, 16, 3)) if "BC" in tags else rng.integers(70, 130, (2, 3, 3))
    blurred = Image.fromarray(patches.astype(np.uint8)).resize((scene.width, scene.height))
    backdrop = np.array(blurred)
    if "OCC" in tags:
        backdrop[:, _pillar(scene)] = (48, 44, 52)
    return backdrop


def _photo(backdrop: Mask, mask: Mask) -> bytes:
    colours = np.array([(236, 222, 190), (190, 226, 204), (226, 190, 214), (196, 206, 240)], dtype=np.uint8)
    pixels = backdrop.copy()
    pixels[mask > 0] = colours[mask[mask > 0] % len(colours)]
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def _png(mask: Mask) -> bytes:
    image = Image.fromarray(mask)
    image.putpalette(
        [128 * (id_ >> bit & 1) + 64 * (id_ >> bit + 3 & 1) for id_ in range(64) for bit in range(3)]
    )
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    archive.writestr(zipfile.ZipInfo(name), data)  # Its fixed date makes the zip repeatable.
