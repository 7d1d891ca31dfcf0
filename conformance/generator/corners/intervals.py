"""Corners of the continuous intervals, and the known misses."""

from corner import Corner

CORNERS = [
    Corner("normal_linterval", "f32 f64", (0, 1e-4, 1, 0.5)),
]
