"""Our distributions as PyTorch's."""

from typing import Any

import torch
from torch import Tensor

from .._arrays import Shape
from ._adapter import Adapter, divergence, subclasses
from ._distribution import Distribution


class _Torch(Adapter):
    _constraints = torch.distributions.constraints
    _broadcast = staticmethod(torch.broadcast_shapes)
    _batch_shape = property(Adapter._batch)

    def rsample(self, shape: Shape = (), *, seed: Any = None, sample_shape: Shape | None = None) -> Any:
        return super().rsample(shape if sample_shape is None else sample_shape, seed=seed)  # type: ignore[misc]

    def sample(self, shape: Shape = (), *, seed: Any = None, sample_shape: Shape | None = None) -> Any:
        with torch.no_grad():
            return self.rsample(shape, seed=seed, sample_shape=sample_shape).detach()

    def expand(self, batch_shape: tuple[int, ...], _instance: None = None) -> Any:
        expanded = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(expanded, name, value)
        for name, value, arg in self._described():
            if isinstance(value, Tensor):
                setattr(expanded, name, value.expand((*batch_shape, *value.shape[value.ndim - arg["row_axes"] :])))
        return expanded


torch.distributions.register_kl(Distribution, Distribution)(divergence)  # type: ignore[no-untyped-call]
CLASSES = subclasses(_Torch, torch.distributions.Distribution)
