"""`tracker_node` over DDS."""

import pytest
from geometry_msgs.msg import Point, Pose, PoseArray, TransformStamped
from ros_probe import seconds, stamp
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesis, ObjectHypothesisWithPose
from visualization_msgs.msg import MarkerArray


def header(frame, name):
    return Header(stamp=stamp(100 + frame / 10), frame_id=name)


def detection(x, name):
    found = Detection2D(results=[ObjectHypothesisWithPose(hypothesis=ObjectHypothesis(class_id=name, score=0.9))])
    found.bbox.center.position.x, found.bbox.size_x, found.bbox.size_y = x, 40.0, 80.0
    return found


def stream(probe, send, done):
    """Sends numbered frames, one for each look at the condition."""
    frames = iter(range(10**6))
    probe.until(lambda: send(next(frames)) or done())


def test_boxes_keep_their_class_and_score_and_gain_ids(probe):
    probe.start("tracker_node")
    tracks, markers = probe.listen(Detection2DArray, "tracks"), probe.listen(MarkerArray, "tracker_node/markers")
    publisher = probe.publisher(Detection2DArray, "detections")

    def send(frame):
        found = [detection(500.0 + frame, "dog"), detection(100.0 - frame, "person")]
        publisher.publish(Detection2DArray(header=header(frame, "camera"), detections=found))

    stream(probe, send, lambda: len(tracks) > 20 and len(markers) > 20)
    dog, person = tracks[-1].detections
    assert (dog.id, dog.results[0].hypothesis.class_id, dog.results[0].hypothesis.score) == ("1", "dog", 0.9)
    assert (person.id, person.header) == ("2", tracks[-1].header)
    assert dog.bbox.center.position.x == pytest.approx(500 + 10 * (seconds(dog) - 100), abs=0.5)
    assert [each.text for each in markers[-1].markers if each.ns == "ids"] == ["1", "2"]


def test_points_are_tracked_in_the_map_by_the_transform_at_their_stamp(probe):
    probe.start("tracker_node", "-p", "input:=points", "-p", "map_frame:=world")
    tracks = probe.listen(PoseArray, "tracks")
    publisher, tf = probe.publisher(PoseArray, "detections"), probe.publisher(TFMessage, "/tf")

    def send(frame, name="base"):
        """The robot drives past a post at x = 5, and its transforms come late and between the frames."""
        publisher.publish(PoseArray(header=header(frame, name), poses=[Pose(position=Point(x=5.0 - frame, y=2.0))]))
        link = TransformStamped(header=header(frame - 1.5, "world"), child_frame_id="base")
        link.transform.translation.x = frame - 1.5
        tf.publish(TFMessage(transforms=[link]))

    stream(probe, send, lambda: tracks and tracks[-1].poses)
    (post,) = tracks[-1].poses
    assert (tracks[-1].header.frame_id, post.position.x, post.position.y) == ("world", pytest.approx(5), 2)
    send(0, "nowhere")
    probe.until(lambda: "Dropped a frame: no transform" in probe.log)


def test_a_bad_parameter_stops_the_node(probe):
    process = probe.start("tracker_node", "-p", "min_score:=50")
    process.wait(30)
    assert probe.stop(process) == 1
    assert "min_score: 50 is out of range" in probe.log
