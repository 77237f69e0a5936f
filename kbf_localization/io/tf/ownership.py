"""Which of map→odom and odom→base this node sends, given what others send."""

from collections.abc import Mapping

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.io.tf.static_tree import StaticTree
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.settings.schema import Settings


def body_root(settings: Settings, tree: StaticTree) -> str:
    """The frame that odom must be the parent of: the base, or the topmost that the base is fixed to."""
    base = settings.base_frame
    while (parent := tree.parent_of(base)) and parent not in (settings.odom_frame, settings.map_frame):
        base = parent
    return base


def awaited_wheels(settings: Settings) -> list[int]:
    """The sensors whose driver, once it starts, may take odom→base over from this node."""
    gives_way = settings.publish_tf == "auto" and settings.motion == "planar"
    return [k for k, sensor in enumerate(settings.sensors) if gives_way and sensor.traits.measures_speed]


def owned(settings: Settings, base: str, parents: Mapping[str, str]) -> tuple[bool, bool]:
    """Whether to send map→odom and odom→base. `parents` has the frames that others give a parent."""
    mode = settings.publish_tf
    sends_map = mode in ("map_to_odom", "both") or (mode == "auto" and settings.odom_frame not in parents)
    sends_odom = mode in ("odom_to_base", "both") or (mode == "auto" and base not in parents)
    joined = sends_odom or parents.get(base, settings.odom_frame) == settings.odom_frame
    return sends_map and settings.tied_to_map and joined, sends_odom


def findings(settings: Settings, base: str, parents: Mapping[str, str]) -> list[Diagnostic]:
    """The first says who owns what."""
    odom, mode = settings.odom_frame, settings.publish_tf
    links = list(zip((settings.map_frame, odom), (odom, base), owned(settings, base, parents), strict=True))
    ours = " and ".join(f"{parent}→{child}" for parent, child, sent in links if sent)
    theirs = "".join(f" Another node sends {parent}→{child}." for child, parent in parents.items())
    found = [diagnose("ownership", "tf", ours=ours or "no transform", theirs=theirs)]
    for _, child, sent in links:
        if sent and child in parents:
            found.append(diagnose("conflict", "tf", child=child, parent=parents[child]))
    if mode in ("auto", "map_to_odom") and parents.get(base, odom) != odom:
        found.append(diagnose("other_parent", "tf", base=base, parent=parents[base], odom=odom))
    if mode in ("map_to_odom", "both") and not settings.tied_to_map:
        found.append(diagnose("no_map", "tf", mode=mode))
    return found
