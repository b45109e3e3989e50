# The default detector: every signal that works in any language, fused.
name: trustnet
window:
  max_posts: 200
features:
  profile:
  timing:
  content:
  ngrams:
  intervals:
  images:
  semantics:
  coordination:
head:
  fused:
