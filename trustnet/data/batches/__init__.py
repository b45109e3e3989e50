"""Windows as tensors, and the datamodule that batches them."""
