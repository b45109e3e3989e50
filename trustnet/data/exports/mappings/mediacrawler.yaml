- name: MediaCrawler
  signature: note_id content create_date_time shared_count user_id
  data:
    time_zone: Asia/Shanghai
    users: &author
      user_id: user_id
      screen_name: &nickname {column: nickname, null_if: '\*'}  # masked in later versions
      gender: gender
      observed_at: last_modify_ts
      default_avatar: {column: avatar, null_if: ^$, matches: default_avatar}
    posts: &post
      user_id: user_id
      post_id: note_id
      created_at: create_date_time  # create_time is 8 hours late in older files
      observed_at: last_modify_ts
      text: &text {column: content, html: true}
      likes: liked_count
      reposts: shared_count
      comments: comments_count

- name: MediaCrawler
  signature: note_id content create_date_time shared_count creator_hash
  data:
    time_zone: Asia/Shanghai
    users: &hashed {user_id: creator_hash, screen_name: *nickname}
    posts: {<<: *post, user_id: creator_hash}

- name: MediaCrawler
  signature: user_id nickname follows fans last_modify_ts
  data:
    users: {<<: *author, description: desc, following: follows, followers: fans}

- name: MediaCrawler's comments
  signature: comment_id note_id content create_date_time user_id
  is_side_file: true
  data:
    time_zone: Asia/Shanghai
    users: *author
    posts: &comment
      user_id: user_id
      post_id: comment_id
      created_at: create_date_time
      text: *text
      likes: comment_like_count
      comments: sub_comment_count

- name: MediaCrawler's comments
  signature: comment_id note_id content create_date_time creator_hash
  is_side_file: true
  data:
    time_zone: Asia/Shanghai
    users: *hashed
    posts: {<<: *comment, user_id: creator_hash}
