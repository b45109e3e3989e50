"""Two hidden layers over one row of numbers for each account."""

import torch
from torch import Tensor, nn

from trustnet.data.batches.ragged import Padded
from trustnet.models.network import Network


def _signed_log(values: Tensor) -> Tensor:
    return values.sign() * values.abs().log1p()


class DeepTrustNet(Network):
    """Takes raw values: the scaling travels with the weights, and a missing value takes the training mean."""

    name = "deeptrust"

    def __init__(self, columns: list[str], width: int = 250, dropout: float = 0.5) -> None:
        super().__init__()
        self.settings = {"columns": columns, "width": width, "dropout": dropout}
        self.mean = nn.Buffer(torch.zeros(len(columns)))
        self.spread = nn.Buffer(torch.ones(len(columns)))
        self.layers = nn.Sequential(
            nn.Linear(len(columns), width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(width, 1),
        )

    def fit_scaling(self, rows: Tensor) -> None:
        """`rows` are training rows, NaN where missing."""
        logged = _signed_log(rows)
        self.mean.copy_(logged.nanmean(0).nan_to_num())
        spread = (logged - self.mean).square().nanmean(0).sqrt()
        self.spread.copy_(torch.where(spread > 1e-3, spread, 1))

    def forward(self, rows: Padded) -> Tensor:
        """The logit of each account being fake."""
        scaled = torch.where(rows.mask, (_signed_log(rows.values) - self.mean) / self.spread, 0)
        return self.layers(scaled).squeeze(-1)
