# The shipped model, for training on several platforms at once. It reads no n-grams, which would stand for a language.
#   trustnet train SET_A SET_B SET_C --method general --out MODEL
name: general
features:
  profile:
  timing:
  content:
  style:
  account:
    min_posts: 3
    max_posts: 32
    mask_zeros: true
head:
  fused:
