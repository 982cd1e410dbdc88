"""The geometry of the roofline's picture, which has two logarithmic axes."""

import math
from dataclasses import dataclass

from ascsim.report.profiling.roofline import Roofline

_PER_TERA = 1e6  # from operations per microsecond


@dataclass(frozen=True)
class Axis:
    low: int  # powers of ten
    high: int
    start: float  # pixels
    end: float

    def __call__(self, value: float) -> float:
        share = (math.log10(value) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        powers = range(self.low, self.high + 1, 1 + (self.high - self.low) // 7)
        return [(self(10.0**power), f"{10.0**power:g}") for power in powers]


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    slopes: dict[str, tuple[float, float, float, float]]  # the two ends of each memory's roof
    points: list[dict[str, object]]


def _axis(values: list[float], start: float, end: float) -> Axis:
    return Axis(math.floor(math.log10(min(values) / 2)), math.ceil(math.log10(max(values) * 1.5)), start, end)


def chart_of(roofline: Roofline) -> Chart:
    points, widest = roofline.points, max(roofline.bandwidths.values())
    top = max(point.peak for point in points)
    ridges = [point.peak / bandwidth for point in points for bandwidth in roofline.bandwidths.values()]
    x = _axis([*(point.intensity for point in points), min(ridges) / 2, max(ridges) * 2], 46, 392)
    y = _axis(
        [top / 8 / _PER_TERA, *(rate / _PER_TERA for p in points for rate in (p.achieved, p.peak))], 192, 8
    )
    slopes = {}
    for name, bandwidth in roofline.bandwidths.items():
        low = max(10.0**x.low, 10.0**y.low * _PER_TERA / bandwidth)
        slopes[name] = (x(low), y(low * bandwidth / _PER_TERA), x(top / bandwidth), y(top / _PER_TERA))
    drawn: list[dict[str, object]] = [
        {
            "pipe": point.pipe,
            "x": x(point.intensity),
            "y": y(point.achieved / _PER_TERA),
            "ridge": x(point.peak / widest),
            "roof": y(point.peak / _PER_TERA),
            "intensity": f"{point.intensity:.3g}" if point.intensity < 100 else f"{point.intensity:.0f}",
            "achieved": f"{point.achieved / _PER_TERA:.3g}",
            "peak": f"{point.peak / _PER_TERA:.4g}",
        }
        for point in points
    ]
    return Chart(x, y, slopes, drawn)
