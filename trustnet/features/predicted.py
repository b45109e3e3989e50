"""The base class of feature groups that give the output of a user's own network."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from pydantic import PositiveInt
from pytorch_lightning.utilities import move_data_to_device

from trustnet.data.batches.prepare import prepare_windows
from trustnet.data.batches.tensors import UNLABELLED, WindowTensors
from trustnet.data.windows import Windows
from trustnet.features.table import FeatureTable, VectorFeature
from trustnet.features.trained import TrainedFeatures
from trustnet.models.hardware import pick_device
from trustnet.models.network import Network


class PredictedFeatures(TrainedFeatures):
    """The output of a network for each account that has posts, as a feature under the network's name.

    Attributes:
        network_type: The network. From a `Batch`, it gives a number or a vector for each window, or NaN.
        description: What reasons call the feature.
        batch_size: Windows in a batch.
    """

    network_type: ClassVar[type[Network]]
    description: ClassVar[str]
    batch_size: PositiveInt = 64

    @property
    def network(self) -> str:  # type: ignore[override]
        return self.network_type.name

    @cached_property
    def net(self) -> Network:
        """The network, built on first use."""
        return self.network_type.for_inference(self.weights)

    def tensors(self, windows: Windows) -> WindowTensors:
        """Prepare `windows` as the network was trained on them: by default, with `data.parts: [posts]`."""
        return prepare_windows(windows, ["posts"])

    @torch.no_grad()
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if windows.posts.is_empty():
            return FeatureTable(len(windows))
        tensors, target = self.tensors(windows), pick_device(device)
        tensors = replace(tensors, labels=torch.full_like(tensors.labels, UNLABELLED))  # features read no labels
        net, rows = self.net.to(target), tensors.post_counts().nonzero().flatten()
        batches = (move_data_to_device(tensors.batch(each), target) for each in rows.split(self.batch_size))
        outputs = torch.cat([net(batch).float().cpu() for batch in batches]).numpy()
        values = np.full((len(windows), *outputs.shape[1:]), np.nan, np.float32)
        values[rows.numpy()] = np.where(np.isfinite(outputs), outputs, np.nan)
        table = FeatureTable(len(windows), descriptions={self.network: self.description})
        if values.ndim == 1:
            return replace(table, scalars={self.network: values.astype(np.float64)})
        present = ~np.isnan(values).any(1)
        return replace(table, vectors={self.network: VectorFeature(np.where(present[:, None], values, 0), present)})
