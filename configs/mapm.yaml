# MAPM (Li, Jiang, Zhang, Shao and Zhu, 2024): spectral clusters over those of its 22 numbers that the data gives.
name: mapm
window:
  max_posts: 200
features:
  profile:
  content:
  topics:
    checkpoint: domain_student  # distilled from BERT, which mapm_paper runs
    min_probability: 0          # every post votes, as in the paper
  intervals:
  images:
head:
  spectral:
    clusters: 3
    affinity: neighbours
    numbers:
      - level
      - post_count
      - following
      - followers
      - likes_sum
      - reposts_sum
      - comments_sum
      - richness
      - topic_*
      - forgery
      - consistency
      - interval_error
