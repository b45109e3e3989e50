# Spectral clusters over the learned embeddings of text and rhythm, for any language.
name: embeddings
window:
  max_posts: 200
features:
  semantics:
  intervals:
  # These three only describe the clusters.
  profile:
  timing:
  content:
head:
  spectral:
    clusters: 3
    space: embeddings
