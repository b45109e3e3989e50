"""Migration of model folders from format 1 to the current format."""

from typing import Any

from trustnet.heads.state import Json

_RENAMED = {
    "bend": "calibration",
    "territory": "outliers",
    "fakes_territory": "fake_outliers",
    "reliance": "importance",
    "blocks": "vectors",
    "ties": "edge_keys",
    "plane": "space",
    "portraits": "summaries",
}


def from_format_1(manifest: Json, state: Json) -> tuple[Json, Json]:
    """Return a folder's `manifest` and its head's `state` as format 2 has them."""
    training, is_fused = manifest["training"], "fused" in manifest["method"]["head"]
    state = _renamed(_stack(state) if is_fused else state)
    labels, is_general = training["labels"], training["sets"] > 1
    added = {
        "fake_share": 1 / 6 if is_general else 1 - labels.get("genuine", 0) / max(sum(labels.values()), 1),
        "depth": state["typical"].get("window_posts") if is_fused and not is_general else None,
    }
    return manifest | {"training": training | added}, state


def _stack(fusion: Json) -> Json:
    """A general model chose among several stacks by the input's columns. Only its stack for any platform is kept."""
    is_general = fusion["portable"] is not None
    stack = fusion["portable"] if is_general else fusion["stacks"][0]
    for trees in filter(None, stack["members"]["trees"]):
        trees["masking"] = {"min_posts": 8, "zeros": []} if trees["expects_gaps"] else None
    return stack | {"conduct_weight": 0.0 if is_general else None, "prior": fusion["prior"] and _stack(fusion["prior"])}


def _renamed(state: Any) -> Any:
    if not isinstance(state, dict):
        return state
    # A key whose value is a float is the name of a feature, which a user may have chosen.
    return {key if isinstance(own, float) else _RENAMED.get(key, key): _renamed(own) for key, own in state.items()}
