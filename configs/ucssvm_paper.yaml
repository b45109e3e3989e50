# UCSSVM as we read the paper: only the measures of its equations, in equal steps, with entropy weights.
name: ucssvm_paper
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
head:
  svm:
    steps: 10
    ladders: equal
