"""The features on which EGSLA builds its similarity graph."""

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
    """EGSLA's scalars, vectors of posting hours and wording, and edge keys for name patterns and follows."""

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        posts, users, vectors, edge_keys = windows.posts, windows.users, {}, {}
        if "created_at" in posts:
            hours = posts.select(ACCOUNT, pl.col("created_at").dt.hour()).drop_nulls().to_numpy().astype(np.int64)
            vectors["posting_hours"] = _normalised(
                np.sqrt(np.bincount(hours[:, 0] * 24 + hours[:, 1], minlength=24 * len(windows))).reshape(-1, 24)
            )
        if "text" in posts:
            # Triples are too rare, and would fill the sketch with noise.
            counts = count_ngrams(windows.worded_posts(), len(windows), triples=False).values
            # A count sketch: folding the columns with random signs keeps the angles between accounts.
            signs = 1 - 2 * (counts.indices // _SKETCH_WIDTH % 2)
            cells = (np.sqrt(counts.data) * signs, counts.indices % _SKETCH_WIDTH, counts.indptr)
            vectors["wording"] = _normalised(sparse.csr_array(cells, shape=(len(windows), _SKETCH_WIDTH)).toarray())
        if "screen_name" in users:
            pattern = pl.col("screen_name").str.to_lowercase().str.replace_all(r"\d+", "0")
            is_numbered = pattern.str.contains("0") & pattern.str.contains(r"\p{L}{2}")
            keys = pl.concat_list(pl.when(is_numbered).then(pattern)).list.drop_nulls()
            edge_keys["name pattern"] = users.select(keys).to_series()
        if windows.follows is not None and windows.follows.height:
            # An account holds its own id and those it follows, so it has edges to them and to their other followers.
            followed = windows.follows.group_by("user_id").agg("follows_id")
            keys = pl.concat_list("user_id", pl.col("follows_id").fill_null([]))
            edge_keys["follows"] = (
                users.join(followed, "user_id", "left", maintain_order="left").select(keys).to_series()
            )
        descriptions = {"posting_hours": "posting hours", "wording": "wording"}
        return over_posts(FEATURES, windows) | FeatureTable(len(windows), {}, vectors, descriptions, edge_keys)


def _normalised(rows: np.ndarray) -> VectorFeature:
    lengths = np.linalg.norm(rows, axis=1)
    return VectorFeature((rows / np.maximum(lengths, 1e-9)[:, None]).astype(np.float32), lengths > 0)
