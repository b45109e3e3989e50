# The fast topic classifier as shipped: a bag of n-grams, which uses only the tokenizer of bert-base-chinese.
#   trustnet fit --config configs/domain_ngrams.yaml --data.path topics.csv
out: runs/domain_ngrams
model:
  class_path: trustnet.models.domain.module.DomainModule
  init_args:
    ngram_buckets: 131071
    learning_rate: 1.0e-2
data:
  parts: [texts]
  labelled: true
  tokenizer: google-bert/bert-base-chinese@8f23c25b06e129b6c986331a13d8d025a92cf0ea
  max_tokens: 64
  token_budget: 16384
  batch_size: 256
  validation_share: 0.04
trainer:
  max_epochs: 3
