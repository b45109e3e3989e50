- name: Twitter's information operations archive
  signature: tweetid userid tweet_text tweet_time
  data:
    users: &profile
      user_id: userid
      # The names of small accounts are replaced by a hash, in hex or base64.
      screen_name: {column: user_screen_name, null_if: &hash '^[A-Za-z0-9+/=]{40,}$'}
      name: {column: user_display_name, null_if: *hash}
      description: user_profile_description
      location: user_reported_location
      url: user_profile_url
      created_at: account_creation_date
      followers: follower_count
      following: following_count
    posts:
      user_id: userid
      post_id: tweetid
      created_at: tweet_time
      text: {column: tweet_text, html: true}
      client: tweet_client_name
      is_repost: is_retweet
      repost_of: retweet_userid
      reply_to: in_reply_to_userid
      likes: {column: like_count, unless: is_repost}
      reposts: {column: retweet_count, unless: is_repost}
      comments: {column: reply_count, unless: is_repost}

- name: Twitter's information operations archive
  signature: userid user_screen_name account_creation_date
  data:
    users: *profile
