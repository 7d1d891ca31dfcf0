"""The families that can be fitted: every op of the catalogue that has a design."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from .. import _native, dist
from .tables import Table, read


@dataclass(frozen=True)
class Glm:
    op: str
    density: str
    """The op of its distribution at one row."""
    roles: dict[str, str]
    """The role of each of the op's arguments, in their order."""
    has_classes: bool

    @property
    def name(self) -> str:
        return self.op.partition("_glm_")[0]

    def distribution(self) -> type[dist.Distribution]:
        return next(own for own in dist.Distribution.__subclasses__() if getattr(own, "_density", "") == self.density)

    def read_arguments(self, **arguments: Any) -> dict[str, Table]:
        """Those that are not None."""
        for name in arguments:
            if name not in self.roles:
                raise TypeError(f"{name!r} is neither an option nor an argument of {self.name}")
        return {name: read(name, value) for name, value in arguments.items() if value is not None}


@cache
def _catalogue() -> dict[str, Glm]:
    """Each GLM under its own name, that of its op and that of its distribution."""
    known: dict[str, Glm] = {}
    for name in _native.op_names():
        op = _native.describe(name)
        roles = {arg["name"]: arg["role"] for arg in op["args"]}
        if "Design" in roles.values():
            glm = Glm(name, op["base"] or name.replace("_glm_", "_"), roles, has_classes=op["base"] is None)
            known |= dict.fromkeys([glm.name, glm.op, glm.density.rpartition("_")[0]], glm)
    return known


def find(name: str) -> Glm:
    if not isinstance(name, str):
        raise TypeError(f"the family comes first, as a name such as 'poisson_log', but is {type(name).__name__}")
    if name not in _catalogue():
        raise ValueError(f"there is no GLM {name!r}, only {', '.join(sorted({g.name for g in _catalogue().values()}))}")
    return _catalogue()[name]
