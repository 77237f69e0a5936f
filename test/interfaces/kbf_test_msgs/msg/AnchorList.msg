# As the DWM1001's.
Anchor[] measurements
