# DeepTrust's network, with the paper's sizes and rate.
#   trustnet fit --config configs/deeptrust_mlp.yaml --data.path DATA --data.features features.parquet
# Without --data.features it reads the numeric columns of users.
out: runs/deeptrust_mlp
patience: 10
model:
  class_path: trustnet.models.deeptrust.module.DeepTrustModule
  init_args:
    width: 250
    dropout: 0.5
    learning_rate: 1.0e-3
data:
  parts: [profile]
  labelled: true
  batch_size: 64
trainer:
  max_epochs: 200
