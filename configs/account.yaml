# The account network as shipped. It needs no labels, and trains on a CPU or a GPU.
#   trustnet fit --config configs/account.yaml --data.path DATA --start_from account
out: runs/account
patience: 5
model:
  class_path: trustnet.models.account.module.AccountModule
  init_args:
    width: 96
    layers: 2
    embedding_width: 128
    learning_rate: 3.0e-3
data:
  parts: [posts, profile]
  feature_groups:
    profile:
    timing:
    content:
    style:
  sample_posts: 64
  batch_size: 96
  balance: 0.7
  validation_share: 0.02
trainer:
  max_epochs: 3
  gradient_clip_val: 1.0
