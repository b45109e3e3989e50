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
    neighbours: 30 # with fewer, each small family of bots breaks off the graph and takes a cluster
    space: embeddings
