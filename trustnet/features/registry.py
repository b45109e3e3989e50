"""The feature groups that a method file can name. Each is imported only when it is named."""

FEATURE_GROUPS = {
    "profile": "trustnet.features.behaviour.profile:ProfileFeatures",
    "timing": "trustnet.features.behaviour.timing:TimingFeatures",
    "content": "trustnet.features.behaviour.content:ContentFeatures",
    "style": "trustnet.features.text.style:StyleFeatures",
    "account": "trustnet.features.account:AccountFeatures",
    "ngrams": "trustnet.features.text.ngrams:NgramFeatures",
    "intervals": "trustnet.features.behaviour.intervals:IntervalFeatures",
    "semantics": "trustnet.features.text.semantics:SemanticFeatures",
    "images": "trustnet.features.pictures.group:ImageFeatures",
    "picture_reuse": "trustnet.features.pictures.reuse:PictureReuseFeatures",
    "avatars": "trustnet.features.pictures.avatars:AvatarFeatures",
    "topics": "trustnet.features.text.topics:TopicFeatures",
    "tuned_text": "trustnet.features.text.tuned:TunedTextFeatures",
    "coordination": "trustnet.features.coordination.groups:CoordinationFeatures",
    "follows": "trustnet.features.behaviour.follows:FollowFeatures",
    "attention": "trustnet.features.behaviour.attention:AttentionFeatures",
    "messages": "trustnet.features.text.messages:MessageFeatures",
    "credibility": "trustnet.features.behaviour.credibility:CredibilityFeatures",
    "likeness": "trustnet.features.behaviour.likeness:LikenessFeatures",
}
