import dataclasses
import re
import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbf_localization.errors import InputError
from kbf_localization.io.parameters.load import dump_settings, flatten, load_layers, load_settings, parse_settings
from kbf_localization.io.parameters.values import convert
from kbf_localization.settings.schema import parameter

DOCS = Path(__file__).parents[2] / "docs"
IMU = "sensors: {imu: {kind: imu, topic: imu}}"


def section(*lines, key="/**"):
    return f"{key}:\n  ros__parameters:\n" + "".join(f"    {line}\n" for line in lines)


def sensor(keys):
    return section("landmarks: landmarks.csv", f"sensors: {{s: {{topic: t, {keys}}}}}")


@pytest.fixture
def load(tmp_path):
    (tmp_path / "landmarks.csv").write_text("id,x,y\nA,0,0\n")

    def load(text, *arguments, **options):
        (tmp_path / "params.yaml").write_text(text)
        return load_settings(tmp_path / "params.yaml", *arguments, **options)

    return load


def test_the_key_decides_the_type(load):
    loaded = load(section(IMU, "rate: 30", "initial_pose: [0, 1.5, 5e-06]", "base_frame: /y", "ground_truth: ~"))
    assert (loaded.initial_pose, loaded.base_frame, loaded.ground_truth) == ((0.0, 1.5, 5e-6), "y", None)
    assert repr(flatten(loaded)["rate"]) == "30.0"
    assert repr(flatten(loaded)["initial_pose"]) == "[0.0, 1.5, 5e-06]"


@pytest.mark.parametrize("name", ["123E5", "0x604F", "007", "y", "no", "1.50", "12:30", "1_000"])
def test_ids_stay_as_typed(load, name):
    loaded = load(sensor(f"kind: range, landmark: {name}, where: {{header.frame_id: {name}}}"))
    assert (loaded.sensors[0].landmark, loaded.sensors[0].where) == (name, (("header.frame_id", name),))


@pytest.mark.parametrize("use", ["vx vyaw", "[vx, vyaw]", "'vx, vyaw'"])
def test_a_list_may_be_words(load, use):
    assert load(sensor(f"kind: odometry, use: {use}")).sensors[0].use == ("vx", "vyaw")


def test_dotted_keys_anchors_and_the_keys_of_ros(load):
    text = section(
        "use_sim_time: true",
        "qos_overrides: {/tf: {publisher: {depth: 5}}}",
        "sensors.a: &imu {kind: imu, topic: a, learn: off}",
        "sensors: {b: {<<: *imu, topic: b}}",
    )
    assert [(s.name, s.topic, s.learn) for s in load(text).sensors] == [("a", "a", False), ("b", "b", False)]


@pytest.mark.parametrize(
    ("key", "node"),
    [
        ("/**", "/r/ekf_node"),
        ("ekf_node", "ekf_node"),
        ("/r/mine", "/r/mine"),
        ("/**/ekf_node", "/ekf_node"),
        ("/**/ekf_node", "/a/b/ekf_node"),
        ("/*/ekf_node", "/r/ekf_node"),
    ],
)
def test_a_file_shared_with_other_nodes_means_the_same_offline(load, key, node):
    text = section(IMU, "rate: 20", key=key) + section("rate: 5", "alpha1: 0.2", "plugins: []", key="amcl")
    if key != "/**":
        text += section("rate: 10", "robot_radius: 0.3", "map_frame: world")
    assert load(text, node) == load(text)
    assert (load(text).rate, load(text).map_frame) == (20, "map" if key == "/**" else "world")


def test_nested_namespaces_and_sections_for_each_filter(load):
    assert load(f"r: {{ekf_node: {{ros__parameters: {{{IMU}}}}}}}", "/r/ekf_node").sensors[0].name == "imu"
    text = section(IMU) + section("rate: 10", key="ekf_node") + section("rate: 20", key="ukf_node")
    assert (load(text).rate, load(text, overrides={"filter": "ukf"}).rate, load(text, "ukf_node").rate) == (10, 20, 20)


@pytest.mark.parametrize("key", ["ekf_filter_node", "ekf_node", "/robot2/ekf_node"])
def test_a_file_for_another_node_is_refused_with_the_full_name(load, key):
    with pytest.raises(InputError, match=f"no sensors for the node /robot1/ekf_node: they are under /?{key}"):
        load(section(IMU, key=key), "/robot1/ekf_node")


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
REFUSED = {
    "Did you mean rate?": section(IMU, "rat: 30"),
    "Did you mean sensors?": section("sensor: {imu: {kind: imu}}"),
    "Did you mean map_frame?": section(IMU, key="ekf_node") + section("map_fram: world"),
    "'sensors.s.stdev'. Did you mean stddev?": sensor("kind: imu, stdev: 1"),
    "belongs beside `sensors`": sensor("kind: imu, rate: 1"),
    "two underscores": "/**: {ros_parameters: {}}",
    "has no `ros__parameters`": IMU,
    "Indent it further": section(IMU) + "  rate: 30\n",
    "no sensors. Add": section("rate: 30"),
    "needs a name and keys": section("sensors: [imu]"),
    "several nodes": section(IMU, key="a") + section(IMU, key="b"),
    "line 5: 'rate' is already on line 3": section("rate: 1", IMU, "rate: 2"),
    "given twice": section(IMU, "sensors.imu.topic: other"),
    "kind: is missing": sensor("frame: f"),
    "Did you mean odometry?": sensor("kind: odom"),
    "items: is for range sensors, not imu": sensor("kind: imu, items: nodes"),
    "'vx' is not one of": sensor("kind: imu, use: vx"),
    "cannot go with `id`": sensor("kind: range, id: index, landmark: A"),
    "neither true nor false": sensor("kind: imu, learn: y"),
    "is not a mapping": sensor("kind: imu, where: 14"),
    "needs landmarks": section("sensors: {uwb: {kind: range, topic: t}}"),
    "rate: 0 is out of range": section(IMU, "rate: 0"),
    "not a finite number": section(IMU, "initial_pose: [0, nan, 0]"),
    "takes 3 or 6 values, not 2": section(IMU, "initial_pose: [0, 1]"),
    "must differ": section(IMU, "odom_frame: /map"),
    "line 2: not YAML": "a:\n\tb: 1",
    "control characters": "a: \0",
    "several YAML documents": section(IMU) + "---\n" + section(IMU),
    "no complete &a": "a: &a [*a]",
    "aliases expand": BOMB,
    "nested deeper": "[" * 100,
    "entries in one list": "[" + "a," * 100_001 + "]",
    "limit of 1 MB": "#" * 1_000_001,
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(load, words):
    with pytest.raises(InputError, match=f"params.yaml: .*{re.escape(words)}"):
        load(REFUSED[words])


def test_paths(load, tmp_path, monkeypatch):
    shared = tmp_path / "install/share/robot"
    shared.mkdir(parents=True)
    for name in ("map.csv", "Tag.msg"):
        (shared / name).touch()
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path}/other:{tmp_path}/install")
    monkeypatch.chdir(shared)
    for name in ("install/share/robot/map.csv", shared / "map.csv", "package://robot/map.csv"):
        assert load(section(IMU, f"landmarks: {name}")).landmarks == str(shared / "map.csv")
    assert load(section(IMU, "landmarks: gone"), overrides={"landmarks": "map.csv"}).landmarks == str(
        shared / "map.csv"
    )
    assert load(sensor("kind: range, type: package://robot/Tag.msg")).sensors[0].type == str(shared / "Tag.msg")
    assert load(sensor("kind: range, type: robot/msg/Tag")).sensors[0].type == "robot/msg/Tag"
    with pytest.raises(InputError, match=f"Looked at {tmp_path}/map.csv"):
        load(section(IMU, "landmarks: map.csv"))
    with pytest.raises(InputError, match=f"{tmp_path}/other/share/robot/x.csv, {shared}/x.csv"):
        load(section(IMU, "landmarks: package://robot/x.csv"))
    with pytest.raises(InputError, match=r"gone\.yaml: cannot be read"):
        load_settings(tmp_path / "gone.yaml")


def test_a_new_field_needs_only_its_metadata():
    new = dataclasses.make_dataclass("New", [("counts", tuple[int, ...] | None, parameter(None, "", range=(1, 9)))])
    (field,) = dataclasses.fields(new)
    assert repr(convert(field, "1 2e0", None)) == "(1, 2)"
    with pytest.raises(InputError, match="whole number"):
        convert(field, [1.5], None)


words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1) | st.sampled_from(["null", "~", "1e3"])


@settings(derandomize=True, deadline=None, max_examples=50)
@given(words, st.floats(0.1, 1000), st.tuples(*[st.floats(-1e9, 1e9)] * 6), st.booleans())
def test_settings_survive_dumping_and_flattening(tmp_path_factory, word, rate, mount, learn):
    keys = {"kind": "imu", "topic": word, "mount": mount, "learn": learn, "where": {"a.b": word}}
    original = parse_settings({"rate": rate, "sensors": {"z": keys, "a": {"kind": "odometry", "topic": "o"}}}, None)
    path = tmp_path_factory.getbasetemp() / "dumped.yaml"
    path.write_text(dump_settings(original), encoding="utf-8")
    assert load_settings(path) == parse_settings(flatten(original), None) == original
    assert "map_frame" not in dump_settings(original)


def test_the_reference_is_current_and_its_example_loads(load):
    page = (DOCS / "parameters.md").read_text(encoding="utf-8")
    assert runpy.run_path(str(DOCS / "update_parameters.py"))["updated"](page) == page, "run `make docs`"
    assert len(load(page.split("```yaml")[1].split("```")[0]).sensors) == 3


def test_a_slip_is_cured_where_it_was_made(tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text("/**: {ros__parameters: {sensors: {imu: {kind: imu, topic: imu}}}}")
    for key, value in ("rat", 3), ("rate", -3), ("sensors.imu.stddev", "x"):
        with pytest.raises(InputError, match=f"^the command line: .*{key}"):
            load_settings(path, overrides={key: value})
    with pytest.raises(InputError, match="Did you mean landmarks"):
        parse_settings({"landmark": "map.csv"})
    with pytest.raises(InputError, match="--ros-args --params-file"):
        load_layers([], "ekf_node")
