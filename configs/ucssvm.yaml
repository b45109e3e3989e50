# UCSSVM: a soft-margin SVM on the plane of profile credibility and content credibility.
name: ucssvm
features:
  credibility:
    # A text's set is the marks that it matches. It takes the step whose set is nearest, from the lowest.
    ladders:
      screen_name:
        marks: {letters: '\p{L}', digits: '\d', serial: '\d{5}', stock: '(?i)^(手机)?用户|^user'}
        steps:
          - [letters, digits, serial, stock] # default-like
          - [letters, digits]                # mixed
          - [letters]                        # chosen
      education:
        marks: {given: '\S', higher: '(?i)大学|学院|univers|college|institut'}
        steps: [[], [given], [given, higher]] # none, school, university
      description:
        marks: {given: '\S', long: '(?s).{40}|(\p{Han}\P{Han}*){15}'}
        steps: [[], [given], [given, long]] # none, short, full
    # The first stands in for mutual followers. The others are content information that the paper lists.
    extra_measures: [max_mutual_share, post_count, hashtags_per_post, symbols_per_post]
head:
  svm:
    steps: 10
    ladders: fitted
