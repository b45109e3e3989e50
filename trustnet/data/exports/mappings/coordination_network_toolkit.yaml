- name: coordination-network-toolkit
  signature: message_id user_id repost_id message timestamp
  data:
    users: {user_id: user_id, screen_name: username}
    posts:
      user_id: user_id
      post_id: message_id
      created_at: timestamp
      text: message
      is_repost: {column: repost_id, matches: '\S'}  # the id of a message, so not our repost_of
