# Spectral clusters over the account network's embeddings, for any language. `trustnet cluster` uses it by default.
name: embeddings
features:
  profile:
  timing:
  content:
  style:
  account:
    checkpoint: account
head:
  spectral:
    clusters: 8
    space: embeddings
