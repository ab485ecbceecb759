"""Networks take grey levels, N x 1 x rows x columns, from 0 to 255, and give `Logits`."""

from typing import NamedTuple

from torch import Tensor


class Logits(NamedTuple):
    """Each map may have its own stride. Type and severity mean something on defects only."""

    defect: Tensor  # N x 1
    type: Tensor  # N x types
    severity: Tensor  # N x 3
