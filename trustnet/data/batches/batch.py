"""The one batch type, which every network trains from and predicts through."""

from typing import Literal, TypedDict

from torch import Tensor

from trustnet.data.batches.ragged import Padded, Ragged

Part = Literal["posts", "texts", "gaps", "images", "pairs", "profile"]

KINDS = ("original", "repost", "reply", "deleted")
COUNTS = ("likes", "reposts", "comments", "image_count")
SIGNALS = ("consistency", "forgery", "interval_error")
NAME_BUCKETS = 1024  # clients and topics are hashed, so that a new platform's need no vocabulary
TEXT_END = "\0\0\0"  # as long as an n-gram looks back, so that none spans two texts


class Batch(TypedDict, total=False):
    """A batch of account windows. Each `[windows, posts]` field has the same post in the same place, and its own mask.

    Each distinct text and image is in it once, and the windows' slots point at them.

    Attributes:
        rows: The index of each window.
        labels: The class of each window, or -1.
        seeds: A random integer for each window, which does not depend on the rest of the batch.
        profile: `[windows, features]`, the scalar features that `profile_columns` names.
        profile_text_slots: `[windows, 1]`, the text of the name and description.
        posts: `[windows, posts]`, true where there is a post. They run from oldest to newest.
        text_slots: `[windows, posts]` indices into `characters`, or into the buckets of `texts` laid end to end.
        gaps: `[windows, posts]`, the minutes since the previous post.
        clock: `[windows, posts]`, the minute of the day in UTC. Masked where times are rounded to hours or days.
        kinds: `[windows, posts]` indices into `KINDS`.
        clients: `[windows, posts]`, a hash of the app.
        topics: `[windows, posts]`, a hash of the topic.
        counts: `[windows, posts, COUNTS]`.
        signals: `[windows, posts, SIGNALS]`, from the other networks.
        characters: The UTF-16 code units of each text, followed by `TEXT_END`. Given where there is no tokenizer.
        texts: Token ids, in buckets of similar length. Given where there is one.
        images: `[images, 3, size, size]` bytes.
        image_slots: `[windows, pictures]` indices into `images`.
        image_posts: `[windows, pictures]`, the place of each picture's post.
        masks: `[images, 1, size, size]`, from 0 to 1 where tampered. NaN for an image that has no mask.
        captions: For each window, the text that goes with its one image.
    """

    rows: Tensor
    labels: Tensor
    seeds: Tensor
    profile: Padded
    profile_text_slots: Padded
    posts: Tensor
    text_slots: Padded
    gaps: Padded
    clock: Padded
    kinds: Padded
    clients: Padded
    topics: Padded
    counts: Padded
    signals: Padded
    characters: Ragged
    texts: list[Padded]
    images: Tensor
    image_slots: Padded
    image_posts: Padded
    masks: Tensor
    captions: list[str]
