// An account's posts, and the lists in which they stand.

const POSTS_AT_ONCE = 10;

function duration(seconds) {
  if (seconds >= 2 * 86400) return t("{} days", Math.round(seconds / 86400));
  if (seconds >= 2 * 3600) return t("{} hours", Math.round(seconds / 3600));
  return seconds >= 2 * 60 ? t("{} minutes", Math.round(seconds / 60)) : t("{} s", Math.round(seconds));
}

// A post without a time of day has no pause, and one whose time is in whole minutes has none in seconds.
function pause({ gap, time }) {
  if (typeof gap !== "number") return "";
  const hasSeconds = /:\d\d:\d\d$/.test(time);
  return gap < 120 && !hasSeconds ? t("within 2 minutes of the last") : t("{} after the last", duration(gap));
}

function postQuote(post) {
  const facts = joined(
    pause(post),
    post.repost_of ? t("repost of {}", post.repost_of) : post.is_repost && t("repost"),
    post.reply_to && t("reply to {}", post.reply_to),
    post.client && t("from {}", post.client),
    post.image_count && t("pictures: {}", post.image_count),
    post.likes && t("likes: {}", post.likes),
    post.reposts && t("reposts: {}", post.reposts),
    post.comments && t("comments: {}", post.comments),
  );
  return element(
    "p",
    { class: "post" },
    element("small", {}, post.time && element("time", {}, post.time), post.time && facts && " · ", facts),
    post.is_notice ? element("em", {}, t("Deleted or hidden.")) : element("span", {}, post.text),
  );
}

// The posts of the list that is `about` a reason's place, "shared" or "latest". Nothing, if the account has no such list.
function postList(evidence, about) {
  const list = evidence.lists?.find((each) => each.about === about);
  if (!list?.posts.length) return null;
  const byNumber = new Map(evidence.posts.map((post) => [post.number, post]));
  const posts = list.posts.map((number) => byNumber.get(number));
  const count = list.is_ranked
    ? t("The posts that sound most so: {} of the {} compared.", posts.length, list.total)
    : t("Posts: {} of {}.", posts.length, list.total);
  return [remark(count), growingList(posts, postQuote, POSTS_AT_ONCE)];
}
