# The default detector with the two networks that it does without: a multilingual text encoder and the interval net.
name: full
features:
  profile:
  timing:
  content:
  style:
  ngrams:
  images:
  coordination:
  follows:
  intervals:
  semantics:
head:
  fused:
