# As Nooploop's tag frame.
uint8 role
uint8 id
float32[3] pos_3d
float32[8] dis_arr
