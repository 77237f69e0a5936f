"""Files of boxes for `kbf track`."""

import numpy as np
import pytest

from kbf_localization.errors import InputError
from kbf_localization.io.files.mot import load_detections


def load(folder, text, encoding="utf-8"):
    (folder / "det.txt").write_bytes(text.encode(encoding))
    return load_detections(folder / "det.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("end", ["", "#2,-1,1,1,1,1,1\r\n"], ids=["plain", "commented"])
@pytest.mark.parametrize(
    "text",
    [
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n1,-1,10,20,5,40,0.5,-1,-1,-1",
        "frame,id,x,y,w,h\n1,-1,10,20,5,40,0.5",
        "frame,id,x_center,y_center,width,height,score\n1,-1,12.5,40,5,40,0.5",
        "Caméra 2\nFrame;ID;Centre X (px);Centre Y (px);W;H;Confidence\n1;-1;12,5;40;5;40;0,5",
        "# image id xc yc w h conf\n1 -1 12.5 40 5 40 0.5",
        "frame id x1 y1 x2 y2 score\n1 -1 10 20 15 60 0.5",
        "score,ymax,xmax,ymin,xmin,frame\n0.5,60,15,20,10,1",
        "frame\tcx\tcy\tw\th\tclass\tconf\n1\t12.5\t40\t5\t40\tcar\t0.5",
    ],
)
def test_the_heading_says_what_the_columns_are(tmp_path, text, end, encoding):
    frames = load(tmp_path, f"{text}\n{end}", encoding)
    assert list(frames) == [1]
    np.testing.assert_array_equal(frames[1], [[10, 20, 15, 60, 0.5]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,id,x_foot,y_foot,w,h\n1,-1,10,20,5,40", "line 1: has no column for left"),
        ("frame,id,cx,cy,x2,y2\n1,-1,10,20,15,40", "centre of a box with no size"),
        ("frame,id,x,y,w,h,quality\n1,-1,10,20,5,40,0.5", "'quality' stands where score belongs"),
        ("1;-1;1.200;20,5;5;40", "line 1: 1.200 may be decimals or thousands"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, text)
