"""The `save_map` service."""

from pathlib import Path
from threading import Lock
from uuid import uuid4

from rclpy.node import Node
from std_srvs.srv import Trigger

from kbf_localization.errors import InputError
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.io.files.landmarks import dump_landmarks
from kbf_localization.io.files.outputs import write_outputs


class MapSaver:
    def __init__(self, node: Node, localizer: OnlineLocalizer, lock: Lock) -> None:
        self._node, self._localizer, self._lock = node, localizer, lock
        self._author = f"save_map {uuid4()}"  # an earlier run's map cannot be made again, so it is kept
        self._service = node.create_service(Trigger, "save_map", self._serve)

    def close(self) -> None:
        self._node.destroy_service(self._service)

    def _serve(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.message, response.success = self._save(), True
        except InputError as error:
            response.message = str(error)
        self._node.get_logger().info(f"save_map: {response.message}")
        return response

    def _save(self) -> str:
        with self._lock:
            path, landmarks = self._localizer.settings.save_map, self._localizer.map_estimate().landmarks
        if not path:
            raise InputError("There is no file to write. Set the parameter `save_map` to its path.")
        if Path(path).suffix.lower() in (".yaml", ".yml"):
            raise InputError(f"{path}: a map is written as CSV. Give it a name that ends in .csv.")
        if not len(landmarks):
            raise InputError(f"{path}: not written, since no landmark is placed yet. Drive on, and through a turn.")
        told = [f"Wrote {len(landmarks)} landmarks to {path}."]
        write_outputs({Path(path): dump_landmarks(landmarks)}, self._author, told.append)
        return " ".join(told)
