# As Marvelmind's.
uint8 address_hedge
uint8 address_beacon
float64 distance_m
