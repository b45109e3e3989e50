"""How an account's posts read to an encoder that `finetune` has trained."""

from trustnet.data.windows import Windows
from trustnet.features.table import FeatureTable
from trustnet.features.text.topics import ClassifiedTexts

NAME = "tuned_text"


class TunedTextFeatures(ClassifiedTexts):
    gives_scalars = False

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if (posts := windows.worded_posts()).is_empty():
            return FeatureTable(len(windows))
        logits = self.classifier(device).mean_by_account(posts, len(windows))
        return FeatureTable(len(windows), vectors={NAME: logits}, descriptions={NAME: "tone and subjects of its posts"})

    def folder_name(self) -> str:
        return NAME
