"""Has `torch.compile` put each call into its graph whole. The next stage traces it down to the operator."""

import torch

from . import _evaluate, _tensors

torch.compiler.allow_in_graph([_evaluate, _tensors])  # type: ignore[no-untyped-call]
