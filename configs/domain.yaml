# The domain classifier as shipped: bert-base-chinese with adapters.
#   trustnet fit --config configs/domain.yaml --data.path topics.csv
# For MAPM's own recipe, add: --model.tuning frozen
out: runs/domain
mixed_precision: true
patience: 3
model:
  class_path: trustnet.models.domain.module.DomainModule
  init_args:
    tuning: adapters
    layers: 8
    rank: 16
    learning_rate: 1.0e-3
data:
  parts: [texts]
  labelled: true
  tokenizer: google-bert/bert-base-chinese@8f23c25b06e129b6c986331a13d8d025a92cf0ea
  max_tokens: 64
  token_budget: 768
  batch_size: 64
  validation_share: 0.04
trainer:
  max_epochs: 2
  val_check_interval: 0.5
  gradient_clip_val: 1.0
