# The interval net as shipped. It needs posting times, and no labels.
#   trustnet fit --config configs/sidn.yaml --data.path DATA
out: runs/sidn
patience: 5
model:
  class_path: trustnet.models.interval.module.IntervalModule
  init_args:
    width: 32
    layers: 4
    learning_rate: 3.0e-3
data:
  parts: [gaps]
  max_posts: 100
  batch_size: 64
trainer:
  max_epochs: 20
  gradient_clip_val: 1.0
