# As GTEC's, in mm.
int16 anchor_id
int16 tag_id
int32 range
int32 seq
