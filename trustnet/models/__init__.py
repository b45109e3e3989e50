"""The networks. Each has a plain `nn.Module` and a `LightningModule` that trains it."""
