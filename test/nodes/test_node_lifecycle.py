"""The managed nodes' transitions, over the real services."""

from importlib.util import find_spec
from pathlib import Path

from lifecycle_msgs.msg import Transition, TransitionEvent
from lifecycle_msgs.srv import ChangeState, GetState
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import GetParameters
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from kbf_localization.io.parameters.load import load_settings

ROOT = Path(__file__).parents[2]


def change(probe, node, **transition):
    return probe.call(ChangeState, f"{node}/change_state", transition=Transition(**transition)).success


def state(probe, node):
    return probe.call(GetState, f"{node}/get_state").current_state.label


def write(path, keys):
    path.write_text(f"/**:\n  ros__parameters: {{{keys}, sensors: {{wheels: {{kind: odometry, topic: odom}}}}}}\n")
    return path


def test_a_manager_takes_the_node_through_every_state(probe):
    path = write(probe.folder / "params.yaml", "autostart: false, rate: fast")
    probe.start("ekf_node", "--params-file", path)
    events = probe.listen(TransitionEvent, "ekf_node/transition_event")
    poses = probe.listen(Odometry, "odometry/filtered")
    outputs = [poses, probe.listen(TFMessage, "/tf"), probe.listen(String, "ekf_node/status"), probe.reports]
    wheels, sent = probe.node.create_publisher(Odometry, "odom", 10), []

    def drive():
        sent.append(Odometry(child_frame_id="base_link"))
        sent[-1].header.stamp, sent[-1].twist.twist.linear.x = probe.node.get_clock().now().to_msg(), 1.0
        wheels.publish(sent[-1])

    def counts_after(messages):
        goal = len(sent) + messages
        probe.until(lambda: len(sent) >= goal)
        return [len(heard) for heard in outputs]

    probe.node.create_timer(0.02, drive)
    for invalid in ({"id": Transition.TRANSITION_ACTIVATE}, {"id": 200}, {}, {"label": "cleanup"}, {"label": "fly"}):
        assert not change(probe, "ekf_node", **invalid)
    assert not change(probe, "ekf_node", label="configure")
    assert "rate: 'fast' is not a finite number" in probe.log
    assert state(probe, "ekf_node") == "unconfigured"

    write(path, "autostart: false, publish_tf: odom_to_base")
    assert change(probe, "ekf_node", id=Transition.TRANSITION_CONFIGURE)
    probe.until(wheels.get_subscription_count)
    assert counts_after(30) == [0, 0, 0, 0]
    assert change(probe, "ekf_node", label="activate")
    probe.until(lambda: all(outputs))
    assert find_spec("bondpy") or "bond_timeout: 0.0" in probe.log
    assert not change(probe, "ekf_node", id=Transition.TRANSITION_CONFIGURE)

    assert change(probe, "ekf_node", label="deactivate")
    assert counts_after(20) == counts_after(55)
    before = poses[-1].pose.pose.position.x
    poses.clear()
    assert change(probe, "ekf_node", label="activate")
    assert probe.until(lambda: poses)[0].pose.pose.position.x > before + 1.0  # it kept track while inactive

    write(path, "odom_frame: floor")
    assert all(change(probe, "ekf_node", label=label) for label in ("deactivate", "cleanup", "configure", "activate"))
    probe.until(lambda: poses[-1].header.frame_id == "floor")
    assert probe.call(GetParameters, "ekf_node/get_parameters", names=["odom_frame"]).values[0].string_value == "floor"

    assert change(probe, "ekf_node", label="shutdown")
    assert not change(probe, "ekf_node", id=Transition.TRANSITION_CONFIGURE)
    probe.until(lambda: [event.goal_state.label for event in events[-2:]] == ["shuttingdown", "finalized"])
    probe.until(lambda: not wheels.get_subscription_count())


def test_autostart_is_active_at_once_and_can_be_configured_again_on_simulated_time(probe):
    path = write(probe.folder / "params.yaml", "use_sim_time: true")
    probe.start("mcl_node", "--params-file", path)
    assert state(probe, "mcl_node") == "active"
    assert change(probe, "mcl_node", label="deactivate") and change(probe, "mcl_node", label="cleanup")
    write(path, "gate: 0")
    assert not change(probe, "mcl_node", label="configure")
    assert "gate: 0 is out of range" in probe.log
    write(path, "use_sim_time: true")
    assert change(probe, "mcl_node", label="configure")
    assert state(probe, "mcl_node") == "inactive"


def test_the_nav2_example_waits_for_its_manager():
    settings = load_settings(ROOT / "config/nav2.yaml", "amcl", {"landmarks": str(ROOT / "config/landmarks.csv")})
    assert (settings.autostart, settings.publish_tf, settings.tied_to_map) == (False, "map_to_odom", True)
