"""The ways in which EGSLA finds accounts alike: its four features, posting hours, wording, names and follows."""

import numpy as np
import polars as pl
from scipy import sparse

from trustnet.data.post_text import HASHTAG, LINK
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import Feature, FeatureGroup, over_posts
from trustnet.features.behaviour.content import LENGTH, LINKS, REPOSTS
from trustnet.features.table import FeatureTable, VectorFeature
from trustnet.features.text.ngrams import count_ngrams

_SKETCH_WIDTH = 256

_text = pl.col("text")
FEATURES = [
    REPOSTS,
    LENGTH,
    LINKS,
    Feature("gap_mean", "mean seconds between posts", pl.col("gap").mean()),
    Feature(
        "tagged_links_share",
        "share of posts with a link and a hashtag",
        (_text.str.contains(LINK) & _text.str.contains(HASHTAG)).mean(),
    ),
]


class LikenessFeatures(FeatureGroup):
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        posts, users, vectors, edge_keys = windows.posts, windows.users, {}, {}
        if "created_at" in posts:
            hours = posts.select(ACCOUNT, pl.col("created_at").dt.hour()).drop_nulls().to_numpy().astype(np.int64)
            vectors["posting_hours"] = _direction(
                np.sqrt(np.bincount(hours @ [24, 1], minlength=24 * len(windows))).reshape(-1, 24)
            )
        if "text" in posts:
            counts = count_ngrams(
                windows.worded_posts(), len(windows), triples=False
            ).values  # rare ones would fill the sketch with noise
            # A count sketch: folding the columns with random signs keeps the angles between accounts.
            cells = (
                np.sqrt(counts.data) * (1 - 2 * (counts.indices // _SKETCH_WIDTH % 2)),
                counts.indices % _SKETCH_WIDTH,
                counts.indptr,
            )
            vectors["wording"] = _direction(sparse.csr_array(cells, shape=(len(windows), _SKETCH_WIDTH)).toarray())
        if "screen_name" in users:
            pattern = pl.col("screen_name").str.to_lowercase().str.replace_all(r"\d+", "0")
            is_numbered = pattern.str.contains("0") & pattern.str.contains(r"\p{L}{2}")
            edge_keys["name pattern"] = users.select(
                pl.concat_list(pl.when(is_numbered).then(pattern)).list.drop_nulls()
            ).to_series()
        if windows.follows is not None and windows.follows.height:
            # An account holds its own id and those it follows, so it is tied to them and to their other followers.
            followed = users.join(
                windows.follows.group_by("user_id").agg("follows_id"), "user_id", "left", maintain_order="left"
            )
            edge_keys["follows"] = followed.select(
                pl.concat_list("user_id", pl.col("follows_id").fill_null([]))
            ).to_series()
        descriptions = {"posting_hours": "posting hours", "wording": "wording"}
        return over_posts(FEATURES, windows) | FeatureTable(len(windows), {}, vectors, descriptions, edge_keys)


def _direction(rows: np.ndarray) -> VectorFeature:
    lengths = np.linalg.norm(rows, axis=1)
    return VectorFeature((rows / np.maximum(lengths, 1e-9)[:, None]).astype(np.float32), lengths > 0)
