- name: FiveThirtyEight's troll tweets
  signature: external_author_id author content publish_date
  data:
    day_first: false
    users:
      user_id: author  # external_author_id is rounded, so that two authors can share one
      screen_name: author
      observed_at: harvested_date
      followers: {column: followers, null_if: ^-}
      following: {column: following, null_if: ^-}
    posts:
      user_id: author
      post_id: tweet_id
      created_at: publish_date
      text: {column: content, html: true}
      is_repost: {column: post_type, matches: RETWEET}
