# The default detector with the two networks that it does without: a multilingual text encoder and the interval net.
name: full
features:
  profile:
  timing:
  content:
  style:
  ngrams:
  images:
  picture_reuse:
  avatars:
  coordination:
  follows:
  intervals:
  semantics:
head:
  fused:
