# As Pozyx's, in mm.
uint32 timestamp
uint32 distance
int16 rss
