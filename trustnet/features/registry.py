"""The feature groups that a method file can name. Each is imported only when it is named."""

FEATURE_GROUPS = {
    "profile": "trustnet.features.profile:ProfileFeatures",
    "timing": "trustnet.features.timing:TimingFeatures",
    "content": "trustnet.features.content:ContentFeatures",
    "style": "trustnet.features.style:StyleFeatures",
    "ngrams": "trustnet.features.ngrams:NgramFeatures",
    "intervals": "trustnet.features.intervals:IntervalFeatures",
    "semantics": "trustnet.features.semantics:SemanticFeatures",
    "images": "trustnet.features.images:ImageFeatures",
    "topics": "trustnet.features.topics:TopicFeatures",
    "tuned_text": "trustnet.features.tuned:TunedTextFeatures",
    "coordination": "trustnet.features.coordination.groups:CoordinationFeatures",
    "attention": "trustnet.features.attention:AttentionFeatures",
    "messages": "trustnet.features.messages:MessageFeatures",
    "credibility": "trustnet.features.credibility:CredibilityFeatures",
    "likeness": "trustnet.features.likeness:LikenessFeatures",
}
