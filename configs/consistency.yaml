# Fine-tunes the consistency scorer on a platform's own posts and pictures. It needs no labels.
#   trustnet fit --config configs/consistency.yaml --data.path DATA
# DATA is a data folder, or a table of image and text.
out: runs/consistency
mixed_precision: true
patience: 2
model:
  class_path: trustnet.models.consistency.module.ConsistencyModule
  init_args:
    layers: 4
    rank: 8
    learning_rate: 2.0e-4
data:
  parts: [pairs]
  batch_size: 32
trainer:
  max_epochs: 5
  gradient_clip_val: 1.0
