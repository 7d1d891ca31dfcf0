"""Corners of the special functions and the continuous families."""

from corner import Corner

CORNERS = [
    Corner("log_betainc", "f32", (2.7990491, 0.058285072, 2.2697121e-38)),
]
