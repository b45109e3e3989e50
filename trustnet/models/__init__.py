"""The networks, each a plain `nn.Module` beside its `LightningModule`."""
