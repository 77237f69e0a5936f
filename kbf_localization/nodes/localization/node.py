"""`ekf_node`, `ukf_node` and `mcl_node`: the main thread ticks, and a second one sleeps until a service is called."""

import gc
import time
import traceback
from contextlib import ExitStack, closing
from threading import Lock, Thread

from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from kbf_localization.errors import InputError
from kbf_localization.io.parameters.load import load_setting
from kbf_localization.nodes.common.arguments import Arguments
from kbf_localization.nodes.common.parameters import Parameters
from kbf_localization.nodes.common.rclpy_private import refuse_invalid_transitions
from kbf_localization.nodes.localization.bond import bonded
from kbf_localization.nodes.localization.clock import LONGEST_WAIT
from kbf_localization.nodes.localization.session import Session
from kbf_localization.settings.schema import Settings


class LocalizationNode(LifecycleNode):
    """A managed node. Unless `autostart` is false, it takes itself to the active state."""

    def __init__(self, name: str, filter_name: str, arguments: Arguments) -> None:
        super().__init__(name)
        self._files, self._overrides = arguments.files, arguments.overrides(self.get_name()) | {"filter": filter_name}
        self._autostart = load_setting("autostart", self._files, self.get_fully_qualified_name(), self._overrides)
        self._lock = Lock()  # held while the filter is touched
        self._stepping = Lock()  # held while the main thread uses the session, even if only to wait
        self._session: Session | None = None
        self._while_configured, self._while_active = ExitStack(), ExitStack()
        self._fault: Exception | None = None
        refuse_invalid_transitions(self)
        self._rare_work = SingleThreadedExecutor()
        self._rare_work.add_node(self)
        self._server = Thread(target=self._rare_work.spin, daemon=True)
        if self._autostart:
            self.trigger_configure()
            if self._fault:
                raise self._fault

    def start(self) -> None:
        if self._autostart:
            self.trigger_activate()
        else:
            self.get_logger().info("autostart is false: waiting for a lifecycle manager to configure this node.")
        self._server.start()
        gc.freeze()  # spares the collector from walking every imported module, which would delay a tick

    def step(self) -> None:
        with self._stepping:
            if session := self._session:
                session.run()
                return
        time.sleep(LONGEST_WAIT)

    def stop(self) -> None:
        self._rare_work.shutdown()
        self._server.join()
        self._release()
        self.destroy_node()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            given = Parameters(self, self._files, self._overrides, self._reconfigure)
            self._while_configured.enter_context(closing(given))
            session = Session(self, given.settings, given.use_sim_time, self._lock)
        except Exception as error:  # rclpy would swallow it
            self._fault = error
            self._release()
            if not self._autostart or self._server.is_alive():
                reason = error if isinstance(error, InputError) else traceback.format_exc()
                self.get_logger().error(f"Cannot configure: {reason}")
            return TransitionCallbackReturn.FAILURE
        self._session = self._while_configured.enter_context(closing(session))
        settings = given.settings
        sensors = ", ".join(f"{sensor.name} ({self.resolve_topic_name(sensor.topic)})" for sensor in settings.sensors)
        self.get_logger().info(f"Fusing {sensors} with the {settings.filter} filter at {settings.rate:g} Hz.")
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        if not self._autostart:
            self._while_active.enter_context(bonded(self, self._rare_work))
        return self._set_active(True)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._while_active.close()
        return self._set_active(False)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._release()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def on_error(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.get_logger().error(f"A transition from {state.label} broke down. The node is unconfigured again.")
        return self.on_cleanup(state)

    def _set_active(self, active: bool) -> TransitionCallbackReturn:
        assert self._session
        with self._lock:
            self._session.active = active
        return TransitionCallbackReturn.SUCCESS

    def _release(self) -> None:
        self._session = None  # first, so that the main thread lets go of the lock
        with self._stepping:
            self._while_active.close()
            self._while_configured.close()

    def _reconfigure(self, settings: Settings) -> None:
        assert self._session
        with self._lock:
            self._session.reconfigure(settings)
