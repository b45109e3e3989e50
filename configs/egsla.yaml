# EGSLA (BalaAnand and others, 2019): a few labels spread over a graph of alike accounts.
name: egsla
features:
  likeness:
  coordination:
head:
  propagation:
    neighbours: 10
    alpha: 0.8
    numbers: [repost_share, length_mean, links_share, gap_mean, tagged_links_share]
