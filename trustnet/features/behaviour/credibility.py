"""UCSSVM's raw measures: the completeness of a profile, grades of its texts, and the reach of its posts."""

from typing import Literal

import polars as pl
from pydantic import Field

from trustnet.core.settings import Settings
from trustnet.data.post_text import HASHTAG, without_addresses
from trustnet.data.windows import Windows
from trustnet.features.base import Feature, FeatureGroup, over_posts, over_users
from trustnet.features.table import FeatureTable

_TEXT_FIELDS = (
    "screen_name",
    "gender",
    "birthday",
    "education",
    "description",
    "url",
    "occupation",
    "company",
    "hometown",
    "tags",
)
_OTHER_FIELDS = ("user_id", "followers", "following", "mutual_followers")

MUTUAL_STAND_IN = "max_mutual_share"
_followers, _following, _text = pl.col("followers"), pl.col("following"), without_addresses(pl.col("text"))
_EXTRA_OF_PROFILE = [
    # No account has more mutual followers than followers, or than accounts that it follows.
    Feature(
        MUTUAL_STAND_IN,
        "largest share of follows that can be returned",
        pl.min_horizontal(_followers, _following) / pl.when(_followers.is_not_null()).then(_following + 1),
        "share",
    ),
    Feature("post_count", "posts in all", pl.col("post_count")),
]
_EXTRA_OF_POSTS = [
    Feature("hashtags_per_post", "hashtags per post", _text.str.count_matches(HASHTAG).mean()),
    Feature("symbols_per_post", "punctuation and symbols per post", _text.str.count_matches(r"[\p{P}\p{S}]").mean()),
]
ExtraMeasure = Literal["max_mutual_share", "post_count", "hashtags_per_post", "symbols_per_post"]


class Ladder(Settings):
    """An ordinal scale that grades a profile text by the patterns that it matches.

    Attributes:
        marks: Regular expressions, by name.
        steps: The set of marks that defines each grade, lowest first.
    """

    marks: dict[str, str]
    steps: list[list[str]]

    def step(self, text: pl.Expr) -> pl.Expr:
        """Grade `text` from 0 to 1, by the step whose marks are nearest in Jaccard similarity.

        The lowest wins a tie.
        """
        has = {mark: text.str.contains(pattern) for mark, pattern in self.marks.items()}
        similarity = []
        for labels in self.steps:
            both = pl.sum_horizontal(pl.lit(0), *(has[mark] for mark in labels))
            either = pl.sum_horizontal(*has.values()) + len(labels) - both
            similarity.append(pl.when(either > 0).then(both / either).otherwise(1.0))
        return pl.concat_list(similarity).list.arg_max() / (len(self.steps) - 1)

    def model_post_init(self, context: object) -> None:
        used = {mark for labels in self.steps for mark in labels}
        if len(self.steps) < 2 or not self.marks or not used <= set(self.marks):
            raise ValueError("a ladder needs two or more steps, made of its own marks")
        try:
            pl.select(self.step(pl.lit("")))
        except pl.exceptions.ComputeError as error:
            raise ValueError(f"a mark is no regular expression ({' '.join(str(error).split()):.150})") from error


class CredibilityFeatures(FeatureGroup):
    """The measures behind UCSSVM's profile and content credibility.

    Attributes:
        ladders: The scale for each graded column of `users`.
        extra_measures: Measures beyond the paper's equations: a stand-in for mutual followers, and the three kinds of
            content information that the paper lists and does not use.
    """

    ladders: dict[str, Ladder]
    extra_measures: list[ExtraMeasure] = Field(default_factory=list)

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        users, posts = windows.users, windows.posts
        filled = [pl.col(name) != "" for name in _TEXT_FIELDS if name in users]
        profile = [
            Feature(
                f"{column}_step",
                f"grade of its {column.replace('_', ' ')}",
                ladder.step(pl.col(column).cast(pl.String)),
            )
            for column, ladder in self.ladders.items()
        ]
        profile.append(Feature("mutual_followers", "mutual followers", pl.col("mutual_followers")))
        if filled:
            filled += [pl.col(name).is_not_null() for name in _OTHER_FIELDS if name in users]
            profile.append(Feature("integrity", "share of its profile filled in", pl.mean_horizontal(filled)))
        content = [Feature("spread_breadth", "reposts a post", pl.col("reposts").mean())]
        if responses := [name for name in ("likes", "comments") if name in posts]:
            known = pl.any_horizontal(pl.col(responses).is_not_null()).any()
            breadth = pl.when(known).then(pl.sum_horizontal(responses).sum() / (pl.len() + 1))
            content.append(Feature("influence_breadth", "likes and comments a post", breadth))
        profile += [feature for feature in _EXTRA_OF_PROFILE if feature.name in self.extra_measures]
        content += [feature for feature in _EXTRA_OF_POSTS if feature.name in self.extra_measures]
        return over_users(profile, users) | over_posts(content, windows)
