# The account network as a detector on its own. Its top layers train on your labels.
name: network
features:
  profile:
  timing:
  content:
  style:
  ngrams:
  account:
    checkpoint: account
    timeline: true
head:
  network:
