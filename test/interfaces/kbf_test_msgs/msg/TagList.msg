# As Nooploop's nested frames.
uint8 id
Tag[] tags
