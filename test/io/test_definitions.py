import pytest
from wire import IMU, ODOMETRY, RANGE, Wire

from kbf_localization.errors import InputError
from kbf_localization.io.bags.reader import Topic
from kbf_localization.io.bags.types import definitions_of
from kbf_localization.io.messages.definitions import from_class, gather, message_class, parse_definitions

UNDEFINED = Topic("uwb/msg/Frame", "", is_idl=False, ros1=False)


def test_comments_constants_defaults_and_bounds_are_passed_over():
    text = 'Header h # a = b\r\nint8 A = 1\nstring B=x y\n\nstring<=4[<=2] c ["=", "#"]\nbyte[3] d\nOwn e\nx/Y[] f'
    assert parse_definitions("p/T", text)["p/msg/T"] == [
        ("h", "std_msgs/msg/Header"),
        ("c", "string[]"),
        ("d", "uint8[3]"),
        ("e", "p/msg/Own"),
        ("f", "x/msg/Y[]"),
    ]


def test_a_line_that_is_no_field_is_quoted():
    with pytest.raises(InputError, match="'float32'"):
        parse_definitions("p/T", "float32")


@pytest.mark.parametrize(
    "name", [IMU, ODOMETRY, "rcl_interfaces/msg/ParameterDescriptor", "std_msgs/msg/ByteMultiArray"]
)
def test_generated_classes_agree_with_msg_text(name):
    pytest.importorskip(name.partition("/")[0], reason="the message package is not installed")
    assert from_class(message_class(name)) == gather(name, Wire().definitions(name).__getitem__)


def test_a_type_that_is_not_installed_is_named():
    with pytest.raises(InputError, match="uwb/msg/Frame is not installed"):
        message_class("uwb/msg/Frame")


def test_standard_types_are_built_in_and_others_ask_for_a_file():
    assert ("range", "float32") in definitions_of(Topic(RANGE, "", is_idl=False, ros1=False))[1][RANGE]
    with pytest.raises(InputError, match=r"uwb/msg/Frame.*\.msg"):
        definitions_of(UNDEFINED)


def test_a_msg_file_brings_the_files_beside_it(tmp_path):
    folder = tmp_path / "uwb" / "msg"
    folder.mkdir(parents=True)
    (folder / "Frame.msg").write_text("std_msgs/Header header\nNode[] nodes")
    with pytest.raises(InputError, match=r"Node\.msg"):
        definitions_of(UNDEFINED, str(folder / "Frame.msg"))
    (folder / "Node.msg").write_text("float32 dis")
    name, definitions = definitions_of(UNDEFINED, str(folder / "Frame.msg"))
    assert name == "uwb/msg/Frame"
    assert definitions["uwb/msg/Node"] == [("dis", "float32")]
    assert "builtin_interfaces/msg/Time" in definitions


def test_idl_definitions_are_read():
    idl = "module uwb { module msg { struct Frame { sequence<float> dis; uint8 id; }; }; };"
    topic = Topic("uwb/msg/Frame", f"{'=' * 80}\nIDL: uwb/msg/Frame\n{idl}", is_idl=True, ros1=False)
    assert definitions_of(topic)[1] == {"uwb/msg/Frame": [("dis", "float32[]"), ("id", "uint8")]}
