"""The students' optimizer: Muon (Jordan et al. 2024) for the layers' matrices, and AdamW for the other parameters."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
_NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315
_NEWTON_SCHULZ_STEP_COUNT = 5
_UPDATE_RMS = 0.2  # about that of AdamW, so that both take the same learning rates


class MuonAdamW(torch.optim.AdamW):
    """AdamW, except in the parameter groups that set `uses_muon`.

    `torch.optim.Muon` always computes in bfloat16, which is five times slower on a CPU without such instructions.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update every parameter that has a gradient."""
        for group in self.param_groups:
            parameters_by_shape = defaultdict(list)
            for parameter in group["params"] if group.get("uses_muon") else ():
                if not (state := self.state[parameter]):  # AdamW's `load_state_dict` requires "step"
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(parameter))
                parameters_by_shape[parameter.shape].append(parameter)
            for shape, parameters in parameters_by_shape.items():
                gradients, momenta = [p.grad for p in parameters], [self.state[p]["momentum"] for p in parameters]
                torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
                updates = orthogonalize_matrices(torch.stack(gradients).lerp(torch.stack(momenta), MOMENTUM))
                torch._foreach_add_(parameters, updates.unbind(), alpha=-group["lr"] * _UPDATE_RMS * max(shape) ** 0.5)
                for parameter in parameters:
                    parameter.grad = None
        return super().step(closure)


def orthogonalize_matrices(matrices: Tensor) -> Tensor:
    """Keep the singular vectors of each of `matrices` [count, rows, columns], and move its singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize_matrices(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(_NEWTON_SCHULZ_STEP_COUNT):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices
