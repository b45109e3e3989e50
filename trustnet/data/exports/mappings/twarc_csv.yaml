# Early versions keep a tweet's references in one cell of JSON, and quote its text as JSON.
- name: twarc-csv
  signature: id author_id text referenced_tweets author.username
  data:
    users: &author
      user_id: author_id
      screen_name: author.username
      name: author.name
      description: {column: author.description, json_string: true, replace: &breaks {'\n': "\n"}}
      location: {column: author.location, json_string: true}
      url: author.url
      created_at: author.created_at
      observed_at: __twarc.retrieved_at
      followers: author.public_metrics.followers_count
      following: author.public_metrics.following_count
      post_count: author.public_metrics.tweet_count
      listed: author.public_metrics.listed_count
      verified: author.verified
      default_avatar: {column: author.profile_image_url, null_if: ^$, matches: default_profile}
    posts: &tweet
      user_id: author_id
      post_id: id
      created_at: created_at
      text: {column: text, json_string: true, replace: *breaks, html: true}
      client: source
      is_repost: {column: referenced_tweets, matches: '"type": "retweeted"'}
      repost_of: retweeted_user_id
      reply_to: in_reply_to_user_id
      likes: {column: public_metrics.like_count, unless: is_repost}
      reposts: {column: public_metrics.retweet_count, unless: is_repost}
      comments: {column: public_metrics.reply_count, unless: is_repost}
      image_count: {column: attachments.media_keys, count: '\d+_\d+'}

- name: twarc-csv
  signature: id author_id text referenced_tweets.retweeted.id
  data:
    users: *author
    posts:
      <<: *tweet
      text: {column: text, replace: *breaks, html: true}
      is_repost: {column: referenced_tweets.retweeted.id, matches: '\d'}

- name: twarc-csv
  signature: id username public_metrics.followers_count
  data:
    users:
      user_id: id
      screen_name: username
      name: name
      description: {column: description, replace: *breaks}
      location: location
      url: url
      created_at: created_at
      observed_at: __twarc.retrieved_at
      followers: public_metrics.followers_count
      following: public_metrics.following_count
      post_count: public_metrics.tweet_count
      listed: public_metrics.listed_count
      verified: verified
      default_avatar: {column: profile_image_url, null_if: ^$, matches: default_profile}
