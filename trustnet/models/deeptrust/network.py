"""DeepTrust's MLP."""

import torch
from torch import Tensor, nn

from trustnet.data.batches.ragged import Padded
from trustnet.models.network import Network, signed_log


class DeepTrustNet(Network):
    """An MLP with two hidden layers. It standardises raw features itself, and imputes the training mean.

    Args:
        columns: Names of the input features.
        width: Units in each hidden layer.
        dropout: Share of units dropped after each.
    """

    name = "deeptrust"

    def __init__(self, columns: list[str], width: int = 250, dropout: float = 0.5) -> None:
        super().__init__()
        self.settings = {"columns": columns, "width": width, "dropout": dropout}
        self.mean = nn.Buffer(torch.zeros(len(columns)))
        self.std = nn.Buffer(torch.ones(len(columns)))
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
        """Fit the mean and the standard deviation of each feature.

        Args:
            rows: The training rows, with NaN where a value is missing.
        """
        logged = signed_log(rows)
        self.mean.copy_(logged.nanmean(0).nan_to_num())
        std = (logged - self.mean).square().nanmean(0).sqrt()
        self.std.copy_(torch.where(std > 1e-3, std, 1))

    def forward(self, rows: Padded) -> Tensor:
        """Return the logit that each account in `rows` is fake."""
        scaled = torch.where(rows.mask, (signed_log(rows.values) - self.mean) / self.std, 0)
        return self.layers(scaled).squeeze(-1)
