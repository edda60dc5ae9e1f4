"""An axis's range and its labelled ticks."""

import math
from dataclasses import dataclass
from datetime import datetime, timezone

MAX_STEPS = 5  # as many labels as fit across a phone
MINUTE, HOUR, DAY = 60, 3_600, 86_400
TIME_STEPS = (
    *(MINUTE * n for n in (1, 2, 5, 15, 30)),
    *(HOUR * n for n in (1, 2, 3, 6, 12)),
    *(DAY * n for n in (1, 2, 4, 7, 14, 28, 56, 91, 182)),
)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]

    def percent(self, value: float) -> float:
        return round(min(max(100 * (value - self.low) / (self.high - self.low), 0), 100), 2)


def number_axis(low: float, high: float, *, whole: bool = False, widen: bool = True, factor: int = 1) -> Axis:
    """Ticks at 1, 2 or 5 times a power of ten. `widen` moves the ends out to the next tick.

    A tick's label is its value times `factor`.
    """
    if high - low < 1e-9:
        margin = 1 if whole else 0.05
        low, high = (
            (max(low - margin, 0) if low >= 0 else low - margin),
            (1 if 0.95 < high <= 1 else high + margin),
        )
    rough = max((high - low) / MAX_STEPS, 1 if whole else 0)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * (1 - 1e-9))
    if widen:
        low, high = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
    decimals = max(0, -math.floor(math.log10(step * factor) + 1e-9))
    return Axis(
        low, high, tuple((tick, f"{tick * factor:,.{decimals}f}") for tick in _multiples(step, low, high))
    )


def time_axis(low: float, high: float, *, days: bool) -> Axis:
    """An axis of seconds since the epoch, labelled in UTC. `days` keeps the ticks on midnights."""
    if high - low < 2 * MINUTE:
        margin = DAY if days else MINUTE
        low, high = low - margin, high + margin
    rough = max((high - low) / MAX_STEPS, DAY if days else 0)
    step = next((step for step in TIME_STEPS if step >= rough), math.ceil(rough / (365 * DAY)) * 365 * DAY)

    def label(tick: float) -> str:
        moment = datetime.fromtimestamp(tick, timezone.utc)
        if step >= 56 * DAY:
            return f"{moment:%b %Y}"
        return f"{moment:%H:%M}" if tick % DAY else f"{moment.day} {moment:%b}"

    return Axis(low, high, tuple((tick, label(tick)) for tick in _multiples(step, low, high)))


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
