# The default detector: the signals that earn their place, fused. It loads a network only for pictures.
name: trustnet
window:
  max_posts: 200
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
head:
  fused:
