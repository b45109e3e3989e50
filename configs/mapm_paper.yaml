# MAPM with the paper's own pretrained models: bert-base-chinese (under the topics), Randeng-Pegasus and Chinese-CLIP.
name: mapm_paper
features:
  profile:
  content:
  topics:
    min_probability: 0
    precision: float32  # int8 moves posts between topics, which costs the clusters accuracy
  intervals:
  images:
    consistency:
      encoder: OFA-Sys/chinese-clip-vit-base-patch16
      long_posts: summary
      summariser: IDEA-CCNL/Randeng-Pegasus-238M-Summary-Chinese
head:
  spectral:
    clusters: 3
    numbers: [level, post_count, following, followers, likes_sum, reposts_sum, comments_sum,
              richness, "topic_*", forgery, consistency, interval_error]
