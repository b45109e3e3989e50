"""Features from a text encoder that `finetune` has trained."""

from trustnet.data.windows import Windows
from trustnet.features.table import FeatureTable
from trustnet.features.text.topics import TextClassifierFeatures

NAME = "tuned_text"


class TunedTextFeatures(TextClassifierFeatures):
    """The mean class logits of an account's posts."""

    gives_scalars = False
    traces_posts = True

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if (posts := windows.worded_posts()).is_empty():
            return FeatureTable(len(windows))
        logits = self.classifier(device).mean_by_account(posts, len(windows))
        return FeatureTable(len(windows), vectors={NAME: logits}, descriptions={NAME: "tone and subjects of its posts"})

    def folder_name(self) -> str:
        return NAME
