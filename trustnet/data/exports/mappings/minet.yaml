- name: minet
  signature: id timestamp_utc user_id user_screen_name text
  data:
    users:
      user_id: user_id
      screen_name: user_screen_name
      name: user_name
      description: user_description
      location: user_location
      url: user_url
      created_at: user_timestamp_utc
      followers: user_followers
      following: user_friends
      post_count: user_tweets
      likes_given: user_likes
      listed: user_lists
      verified: user_verified
      default_avatar: {column: user_image, null_if: ^$, matches: default_profile}
    posts:
      user_id: user_id
      post_id: id
      created_at: timestamp_utc  # local_time and collection_time name no zone
      text: text
      client: source_name
      is_repost: {column: retweeted_id, matches: '\d'}
      repost_of: retweeted_user_id
      reply_to: to_userid
      likes: {column: like_count, unless: is_repost}
      reposts: {column: retweet_count, unless: is_repost}
      comments: {column: reply_count, unless: is_repost}
      image_count: {column: media_urls, count: '[^|]+'}

- name: minet
  signature: id screen_name timestamp_utc tweets followers friends
  data:
    users:
      user_id: id
      screen_name: screen_name
      name: name
      description: description
      location: location
      url: url
      created_at: timestamp_utc
      followers: followers
      following: friends
      post_count: tweets
      likes_given: likes
      listed: lists
      verified: verified
      default_avatar: default_profile_image
