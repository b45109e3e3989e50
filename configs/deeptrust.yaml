# DeepTrust (Alrubaian, Al-Qurishi, Omar and Mostafa, 2021): three levels of features, reputation, and an MLP.
name: deeptrust
features:
  messages:
    contextual: false  # true runs the transformer over every post
  profile:
  content:
  attention:
head:
  deeptrust:
    features_kept: [10, 16, 32, 64]
    known_from: 0.1
