import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from mcap.writer import CompressionType, Writer
from wire import IMU, ODOMETRY, RANGE, Wire, odometry

from kbf_localization.errors import InputError
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.bags.types import definitions_of
from kbf_localization.io.messages.decoder import Decoder
from kbf_localization.io.messages.layouts import lay_out
from kbf_localization.runtime.find_sensors import describe_missing, discover, match_topics
from kbf_localization.settings.schema import SensorSettings

WIRE = Wire(types={"other/msg/Thing": "uint8[] blob"})
TIMES = [100 + step / 8 for step in range(24)]
MESSAGES = [
    row for t in TIMES for row in (("/odom", ODOMETRY, t, odometry(t, t)), ("/thing", "other/msg/Thing", t, {}))
]


def decoded(path, topic="/odom", kind="odometry", **keys):
    added = []
    with Bag(path) as bag:
        info = bag.topics[topic]
        layout = lay_out(SensorSettings(name="s", kind=kind, topic=topic, **keys), *definitions_of(info), info.ros1)
        decoder = Decoder(layout, 0, added.append, lambda _, reason: pytest.fail(reason), lambda *_: None)
        for _, received, data in bag.messages([topic]):
            decoder.feed(data, received)
        return added, bag.findings


def assert_whole(path, codes=()):
    folder = path if path.is_dir() else path.parent
    before = {file: file.read_bytes() for file in folder.iterdir()}
    added, findings = decoded(path)
    assert [(each.received, each.stamp, each.values[0]) for each in added] == [(t, t, t) for t in TIMES]
    assert tuple(finding.code for finding in findings) == codes
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("compression", [None, "FILE"])
def test_a_folder_opens_with_good_bad_or_no_metadata_and_so_does_its_file(tmp_path, storage, compression):
    path = WIRE.write_bag(tmp_path / "bag", MESSAGES, storage, compression)
    assert_whole(path)
    (path / "metadata.yaml").write_text("")
    assert_whole(path, ("bad_metadata",))
    (path / "metadata.yaml").unlink()
    assert_whole(path)
    assert_whole(*path.iterdir())


@pytest.mark.parametrize(("storage", "compression"), [("SQLITE3", "MESSAGE"), ("MCAP", "STORAGE")])
def test_compressed_messages_and_chunks(tmp_path, storage, compression):
    assert_whole(WIRE.write_bag(tmp_path / "bag", MESSAGES, storage, compression))


def test_ros1(tmp_path):
    assert_whole(Wire("ros1").write_bag(tmp_path / "run.bag", MESSAGES[::2]))


def test_a_split_bag_is_read_in_order(tmp_path):
    (tmp_path / "bag").mkdir()
    for part in range(12):
        folder = WIRE.write_bag(tmp_path / f"run_{part}", MESSAGES[4 * part : 4 * part + 4])
        shutil.move(*folder.glob("*.mcap"), tmp_path / "bag")
    assert_whole(tmp_path / "bag")


def test_a_bag_without_definitions(tmp_path):
    path = WIRE.write_bag(tmp_path / "bag", MESSAGES, "SQLITE3")
    with closing(sqlite3.connect(*path.glob("*.db3"))) as database, database:
        database.execute("DELETE FROM message_definitions")
    assert_whole(path)


def test_a_db3_whose_recorder_could_not_find_a_definition(tmp_path):
    path = WIRE.write_bag(tmp_path / "bag", MESSAGES, "SQLITE3")
    with closing(sqlite3.connect(*path.glob("*.db3"))) as database, database:
        database.execute("UPDATE message_definitions SET encoding = 'unknown', encoded_message_definition = ''")
    assert_whole(path)


def test_what_a_crash_left_in_the_log_of_a_db3_is_read(tmp_path):
    path = WIRE.write_bag(tmp_path / "bag", MESSAGES, "SQLITE3")
    with closing(sqlite3.connect(*path.glob("*.db3"), isolation_level=None)) as database:
        database.executescript("""
            CREATE TEMP TABLE later AS SELECT * FROM messages WHERE id > 10;
            DELETE FROM messages WHERE id > 10;
            PRAGMA journal_mode = WAL;
            INSERT INTO messages SELECT * FROM later;
        """)
        crashed = shutil.copytree(path, tmp_path / "crashed")
    assert_whole(crashed, ("cut",))
    assert_whole(crashed / "bag.db3", ("cut",))


def test_a_cut_db3_gives_the_messages_on_its_whole_pages(tmp_path):
    times = [100 + step / 8 for step in range(200)]
    path = WIRE.write_bag(tmp_path / "bag", [("/odom", ODOMETRY, t, odometry(t, t)) for t in times], "SQLITE3")
    whole = (path / "bag.db3").read_bytes()
    for length in range(len(whole) // 2, len(whole), 10240):
        (path / "bag.db3").write_bytes(whole[:length])
        added, (finding,) = decoded(path)
        kept = sum(WIRE.serialize(ODOMETRY, odometry(t, t)) in whole[: length // 4096 * 4096] for t in times)
        assert [each.values[0] for each in added] == times[:kept]
        assert f"ends at {added[-1].received:.3f} s" in finding.message


def test_a_db3_with_a_damaged_page_gives_the_messages_before_it(tmp_path):
    times = [100 + step / 8 for step in range(200)]
    path = WIRE.write_bag(tmp_path / "bag", [("/odom", ODOMETRY, t, odometry(t, t)) for t in times], "SQLITE3")
    whole = (path / "bag.db3").read_bytes()
    page = whole.index(WIRE.serialize(ODOMETRY, odometry(times[100], times[100]))) // 4096 * 4096
    (path / "bag.db3").write_bytes(whole[:page] + bytes(4096) + whole[page + 4096 :])
    added, (finding,) = decoded(path)
    assert 90 < len(added) <= 100 and finding.code == "cut"


@pytest.mark.parametrize("name", ["", "bag.db3"])
def test_the_messages_of_a_db3_are_counted(tmp_path, name):
    with Bag(WIRE.write_bag(tmp_path / "bag", MESSAGES, "SQLITE3") / name) as bag:
        assert [topic.count for topic in bag.topics.values()] == [len(TIMES)] * 2


@pytest.mark.parametrize("compression", list(CompressionType))
def test_a_cut_mcap_gives_every_complete_message(tmp_path, compression):
    path = tmp_path / "run.mcap"
    payloads = [WIRE.serialize(ODOMETRY, odometry(t, t)) for t in TIMES]
    with path.open("wb") as file:
        writer = Writer(file, chunk_size=4000, compression=compression)
        writer.start("ros2")
        channel = writer.register_channel("/odom", "cdr", writer.register_schema(ODOMETRY, "ros2msg", b""))
        for t, payload in zip(TIMES, payloads, strict=True):
            writer.add_message(channel, round(t * 1e9), payload, 0)
        writer.finish()
    whole = path.read_bytes()
    counts = []
    for length in [*range(len(whole) // 3, len(whole), len(whole) // 41), len(whole) - 1]:
        path.write_bytes(whole[:length])
        added, (finding,) = decoded(path)
        counts.append(len(added))
        assert [each.values[0] for each in added] == TIMES[: len(added)]
        assert f"ends at {added[-1].received:.3f} s" in finding.message
        if compression == CompressionType.NONE:
            assert len(added) == sum(payload in whole[:length] for payload in payloads)
    assert counts == sorted(counts)
    assert counts[0] < counts[-1] == len(TIMES)


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.db3.zstd", "a.txt"])
@pytest.mark.parametrize("content", [None, b"", b"\xff not a bag" * 99])
def test_what_is_no_bag_is_refused_by_name(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name), Bag(tmp_path / name):
        pass


def bag_of(tmp_path, topics):
    return Bag(WIRE.write_bag(tmp_path / "bag", [(topic, name, 1, {}) for topic, name in topics.items()]))


def test_sensors_and_truth_are_found_by_type(tmp_path):
    topics = dict.fromkeys(["/odom", "/odometry/filtered", "/ground_truth"], ODOMETRY)
    (tmp_path / "map.csv").write_text("id,x,y\nA,0,0\n")
    with bag_of(tmp_path, topics | {"/imu/data": IMU, "/imu/data_raw": IMU, "/uwb": RANGE}) as bag:
        settings, notes = discover(bag, {"landmarks": None})
        assert [(sensor.kind, sensor.topic) for sensor in settings.sensors] == [
            ("imu", "/imu/data"),
            ("odometry", "/odom"),
        ]
        assert settings.ground_truth == "/ground_truth"
        assert "/uwb: not used; ranges need --landmarks" in notes
        assert discover(bag, {"landmarks": tmp_path / "map.csv"})[0].sensors[-1].kind == "range"


def test_only_one_of_several_robots_is_taken(tmp_path):
    with bag_of(tmp_path, {"/a/odom": ODOMETRY, "/b/odom": ODOMETRY, "/a/imu": IMU, "/b/imu": IMU}) as bag:
        settings, notes = discover(bag, {})
    assert [sensor.topic for sensor in settings.sensors] == ["/a/imu", "/a/odom"]
    assert "/b/odom: not used; it may be another robot's" in notes


def test_a_bag_without_sensors_lists_its_topics(tmp_path):
    with bag_of(tmp_path, {"/thing": "other/msg/Thing"}) as bag, pytest.raises(InputError, match=r"/thing.*--params"):
        discover(bag, {})


def test_relative_topics_are_found_in_the_one_namespace_that_has_them(tmp_path):
    with bag_of(tmp_path, {"/a/odom": ODOMETRY, "/b/odom": ODOMETRY, "/a/imu": IMU}) as bag:
        assert match_topics(["odom", "imu", "/uwb"], bag) == {"odom": "/a/odom", "imu": "/a/imu", "/uwb": "/uwb"}
        assert match_topics(["odom"], bag) == {"odom": "/odom"}
        assert "/a/odom, /b/odom" in describe_missing("/wheels", ODOMETRY, bag)


@pytest.mark.skipif(not os.environ.get("KBF_DATA"), reason="KBF_DATA does not name the folder of public data")
@pytest.mark.parametrize(
    ("file", "type_name", "keys"),
    [
        ("husky/test1.bag", IMU, {"kind": "imu"}),
        ("tiers", RANGE, {"kind": "range"}),
    ],
)
def test_real_bags_decode_as_rosbags_decodes_them(file, type_name, keys):
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    path = Path(os.environ["KBF_DATA"], file)
    with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_FOXY)) as reader:
        connection = next(each for each in reader.connections if each.msgtype == type_name and each.msgcount)
        messages = [reader.deserialize(data, type_name) for _, _, data in reader.messages([connection])]
    expected = [each.range if type_name == RANGE else each.linear_acceleration.x for each in messages]
    assert [each.values[0] for each in decoded(path, connection.topic, **keys)[0]] == expected
