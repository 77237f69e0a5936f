"""`tf_relay`: passes a bag's transforms on, without those that the localization node is to work out anew."""

import math
import time

from geometry_msgs.msg import TransformStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from kbf_localization.core.poses import IDENTITY
from kbf_localization.io.tf.ownership import body_root
from kbf_localization.io.tf.static_tree import StaticTree
from kbf_localization.nodes.common.parameters import declare_required
from kbf_localization.nodes.common.rclpy_private import ALL_LATCHED, LATCHED, STREAM
from kbf_localization.runtime.launching import RECORDED, LaunchedNode

STATIC_LAG = 0.5  # s by which a recorder may have come upon /tf_static later than /tf


class TfRelay(Node):
    def __init__(self) -> None:
        super().__init__("tf_relay")
        given = {name: declare_required(self, name) for name in ("params_file", "filter")}
        self._settings = settings = LaunchedNode.load(given | {"namespace": self.get_namespace()}).settings
        mode, tied = settings.publish_tf, settings.tied_to_map
        self._claims_map = tied and mode in ("auto", "map_to_odom", "both")
        # With no map, odom→base is all that the node has to show.
        self._claims_odom = mode in ("odom_to_base", "both") or (mode == "auto" and not tied)
        self._tree = StaticTree()
        self._fixed: dict[str, TransformStamped] = {}
        self._first_heard = math.inf
        self._moving = self.create_publisher(TFMessage, "/tf", STREAM.depth)
        self._static = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        self.create_subscription(TFMessage, f"{RECORDED}/tf", self._relay, STREAM)
        self.create_subscription(TFMessage, f"{RECORDED}/tf_static", self._relay_static, ALL_LATCHED)
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def start(self) -> None:
        self.get_logger().info(f"The bag's own results are under {RECORDED}. Its other transforms are passed on.")

    def step(self) -> None:
        self._spinner.spin_once(timeout_sec=0.1)

    def stop(self) -> None:
        self._spinner.shutdown()
        self.destroy_node()

    def _relay(self, message: TFMessage) -> None:
        now = time.monotonic()
        self._first_heard = min(self._first_heard, now)
        early = not self._fixed and now - self._first_heard < STATIC_LAG
        if kept := [link for link in message.transforms if not self._is_replaced(link, early)]:
            self._moving.publish(TFMessage(transforms=kept))

    def _relay_static(self, message: TFMessage) -> None:
        for link in message.transforms:
            self._tree.add(link.header.frame_id, link.child_frame_id, IDENTITY)  # only its shape matters
            self._fixed[link.child_frame_id] = link
        self._static.publish(
            TFMessage(transforms=[each for each in self._fixed.values() if not self._is_replaced(each)])
        )

    def _is_replaced(self, link: TransformStamped, early: bool = False) -> bool:
        """While it is `early`, any frame may yet turn out to carry the base."""
        settings = self._settings
        parent, child = link.header.frame_id.lstrip("/"), link.child_frame_id.lstrip("/")
        if child == settings.odom_frame:
            return self._claims_map
        claimed = {settings.map_frame: self._claims_map or self._claims_odom, settings.odom_frame: self._claims_odom}
        return claimed.get(parent, False) and (early or child == body_root(settings, self._tree))
