"""`ekf_node`, `ukf_node` and `mcl_node`: the main thread ticks, and a second one sleeps until a service is called."""

import gc
from threading import Lock, Thread

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from kbf_localization.models.settings import Settings
from kbf_localization.nodes.arguments import Arguments
from kbf_localization.nodes.parameters import Parameters
from kbf_localization.nodes.session import Session


class LocalizationNode(Node):
    def __init__(self, name: str, filter_name: str, arguments: Arguments) -> None:
        super().__init__(name)
        self._lock = Lock()
        self._given = Parameters(self, filter_name, arguments, self._reconfigure)
        self._session = Session(self, self._given.settings, self._given.use_sim_time, self._lock)
        self._rare_work = SingleThreadedExecutor()
        self._rare_work.add_node(self)
        self._server = Thread(target=self._rare_work.spin, daemon=True)

    def start(self) -> None:
        settings = self._given.settings
        sensors = ", ".join(f"{sensor.name} ({self.resolve_topic_name(sensor.topic)})" for sensor in settings.sensors)
        self.get_logger().info(f"Fusing {sensors} with the {settings.filter} filter at {settings.rate:g} Hz.")
        self._session.active = True
        self._server.start()
        gc.freeze()  # spares the collector from walking every imported module, which would delay a tick

    def step(self) -> None:
        self._session.wait()
        with self._lock:
            self._session.advance()

    def stop(self) -> None:
        self._rare_work.shutdown()
        self._server.join()
        self._session.close()
        self.destroy_node()

    def _reconfigure(self, settings: Settings) -> None:
        with self._lock:
            self._session.reconfigure(settings)
