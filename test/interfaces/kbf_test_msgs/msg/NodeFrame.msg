# As Nooploop's node frames.
uint8 role
uint8 id
float32[3] pos_3d
Node[] nodes
