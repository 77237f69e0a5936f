# Written by kbf check. docs/parameters.md lists every key.
/**:
  ros__parameters:
    sensors:
      # warning: /fix gives no heading. Drive a few metres to find it.
      fix:
        kind: gnss
        topic: /fix
      odom:
        kind: odometry
        topic: /odom
