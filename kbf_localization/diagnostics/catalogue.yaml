# Every diagnostic, under the headings of docs/diagnostics.md, which `make docs` writes from this table.
#
# `meaning` and `cure` are the row on that page. `message` is what the user is told, as a Python format string, which
# may also name the `{source}`. A case, raised as "code.case", adds its words to the `message`, and may have a `level`
# of its own. The code alone is published, and is stable.

- title: Messages arriving
  codes:
    no_data:
      level: warning
      meaning: Nothing has come on the topic, or no message matches `where`.
      cure: Check the name and the driver. A node lists similar topics.
      cases:
        quiet: Nothing has come on {topic}. Check the topic and its driver.
        where: >-
          Messages come on {topic}, but none has `{wanted}`; the last had {last}. Correct `sensors.{source}.where`.
        waiting:
          level: error
          message: "{why}"
        truth: "{why}"
    silent:
      level: warning
      meaning: The topic has stopped for five periods and 0.5 s, or 3 s for ranges. The others carry on.
      cure: Check the driver. It resumes by itself.
      message: "{topic} has been silent for {silence:.1f} s. The other sensors carry on until it resumes."
    gaps:
      level: ok
      meaning: A note of how many such silences have ended, and the longest.
      cure: Normal for a camera; otherwise check the driver and the network.
      message: >-
        {topic} has had {gaps} gap(s), the longest {longest:.1f} s. If it should be steady, check its driver
        and the network.
    messages_lost:
      level: warning
      meaning: The transport lost messages, or they came faster than they were fused.
      cure: Lower the rate, or check the network.
      message: "{count} messages on {topic} were lost. Lower its rate, or check the network."
    unreadable:
      level: warning
      meaning: Messages on `/tf_static` or the ground truth do not fit their type.
      cure: Have the publisher use the same type.
      message: "{count} messages on {topic} could not be read. Check that its publisher uses the same type."
    dropping:
      level: warning
      meaning: >-
        Over half of recent readings were not fused; an error above 95%. Those that place a landmark do not
        count.
      cure: Look up the reason below.
      message: "{share:.0%} of recent readings on {topic} were not fused: {reason}."
      cases:
        all:
          level: error

- title: Time
  about: "[Time](time.md) has the rules."
  codes:
    stamps_frozen:
      level: warning
      meaning: The stamps are zero or stand still.
      cure: "Fix the driver, or set `stamp: receipt`."
      message: >-
        {topic}: every stamp is {stamp}. Have its driver fill in header.stamp, or set `stamp: receipt`.
      cases:
        restamped: Meanwhile it is fused on receipt time.
    stamps_offset:
      level: warning
      meaning: One sensor's clock is far from the others'.
      cure: "Synchronise the clocks and `use_sim_time`, or set `stamp: receipt`."
      message: >-
        {topic}: its stamps are {lead} the filter's clock. Synchronise its clock and `use_sim_time` with the
        others, or set `stamp: receipt`.
      cases:
        restamped: Meanwhile it is fused on receipt time.
    stamps_late:
      level: warning
      meaning: The stamps are older than `rewind_window`.
      cure: "Raise it if the link is slow. If the clock is off, set `delay` or `stamp: receipt`."
      message: >-
        {topic}: its stamps are {lead} the filter's clock, too old to fuse. If it is that slow, raise `rewind_window`.
        If its clock is off, set `delay` or `stamp: receipt`.
      cases:
        restamped: Meanwhile it is fused on receipt time.
    wrong_delay:
      level: warning
      meaning: A sensor's readings fit the odometry of another time than their stamps, and are fused at that time.
      cure: Synchronise the clocks, or set the `delay` in the message.
      message: >-
        {topic} is stamped {size:.1f} s {way} beside the odometry, which is made good. Synchronise its clock, or set
        `sensors.{source}.delay` to {delay:.2f}.
    stamps_stray:
      level: warning
      meaning: Single stamps were out of line.
      cure: "If it keeps happening, set `stamp: receipt`."
      message: >-
        {topic}: {count} stray stamp(s), the last {lead} the rest. If it keeps happening, set `stamp: receipt`.
      cases:
        once:
          level: ok
    time_jump:
      level: warning
      meaning: Time went back, and the filter restarted.
      cure: Nothing, if a bag looped or a simulator was reset.
      message: >-
        Time went back {size:.1f} s (jump {count}), so the filter started again. Unless a bag looped or a simulator
        was reset, check what sets the clock.
    no_clock:
      level: error
      meaning: "`use_sim_time` is on, and nothing comes on `/clock`."
      cure: Play the bag with `--clock`, or turn it off.
      message: >-
        use_sim_time is true but nothing arrives on /clock. Play the bag with --clock, or set it to false.
    clock_paused:
      level: warning
      meaning: "`/clock` stands still."
      cure: Resume the bag or the simulator.
      message: /clock is paused at {now:.3f} s.
    clock_unused:
      level: warning
      meaning: There is a `/clock`, and `use_sim_time` is off.
      cure: Turn it on.
      message: >-
        /clock is published but use_sim_time is false. In a simulation or with a bag, set it to true.

- title: Frames
  codes:
    unknown_frame:
      level: warning
      meaning: >-
        The sensor's frame is empty or not joined to the base, so it is fused as if at the base's origin.
      cure: Publish the transform, or set `mount` or `frame`.
      cases:
        empty: >-
          Its frame is empty. It is fused as if at the origin of {base!r}. Set `sensors.{source}.mount` or `sensors.{source}.frame`.
        unjoined: >-
          /tf_static does not join its frame {frame!r} to {base!r}; the nearest known is {nearest!r}. It is
          fused as if at the origin of {base!r}. Set `sensors.{source}.mount` or `sensors.{source}.frame`, or
          publish the transform.
    no_frame:
      level: ok
      meaning: A note that the messages name no frame.
      cure: Set `mount` or `frame`, unless the sensor is at the origin.
      message: >-
        Its messages name no frame of the robot. It is fused as if at the origin of {base!r}. Set `sensors.{source}.mount`
        or `sensors.{source}.frame` if it is not.
    several_frames:
      level: warning
      meaning: One topic carries several frames.
      cure: Make a sensor for each with `where`, or set `frame`.
      message: >-
        Its messages name both {first!r} and {other!r}, and all are fused in the first. Make a sensor for each
        frame with `where`, or set `frame`.
    imu_tilted:
      level: warning
      meaning: Gravity is over 45° from where the mount puts it.
      cure: Correct the transform, or take the `mount` in the message.
      message: >-
        Gravity on {topic} says that the IMU is tilted {tilt:.0f}° from its mount, so its turns are read about
        the wrong axis. Correct its transform, or set `mount: {mount}`.
    ownership:
      level: ok
      meaning: A note of the transforms that the node sends.
      cure: Nothing.
      message: This node sends {ours}.{theirs}
    conflict:
      level: error
      meaning: "`publish_tf` forces a transform that another node sends."
      cure: "Stop that one, or set `publish_tf: auto`."
      message: "Another node also gives {child} a parent, {parent}. Stop it, or set publish_tf: auto."
    other_parent:
      level: error
      meaning: The base's parent is not `odom_frame`.
      cure: Set `odom_frame` to it.
      message: The parent of {base} is {parent}, not {odom}. Set odom_frame to {parent}.
    no_map:
      level: warning
      meaning: "`publish_tf` asks for map→odom, but no sensor ties the robot to the map."
      cure: "Add one, or set `publish_tf: auto`."
      message: >-
        publish_tf is {mode}, but no sensor ties the robot to the map. Add one, or set publish_tf: auto.

- title: Values
  codes:
    bad_values:
      level: warning
      meaning: Readings have lately been NaN, infinite or impossible.
      cure: Check the driver.
      message: Readings on {topic} were dropped ({counts}). Check its driver.
    wrong_units:
      level: error
      meaning: >-
        A yaw rate is in deg/s, an acceleration in g, or the ranges or the landmarks are not in metres. They
        are held out.
      cure: Have the driver publish SI units. For ranges, set the `scale` in the message.
      cases:
        yaw_rate: >-
          The yaw rate of {source} is {factor:.0f} times that of {kept}, so it is in deg/s (factor 57.3) and
          is held out. Its driver must publish rad/s.
        acceleration: >-
          The acceleration on {topic} is in g (factor 9.81), and is not used. Its driver must publish m/s².
        twist: >-
          The {part} twist on {topic} is far too {size} for the message's own pose, whose steps are fused instead.
          Its driver must publish {unit}.
        unused_acceleration:
          level: warning
          message: >-
            The acceleration on {topic} is in g (factor 9.81), and is not used. Its driver must publish m/s².
        long_ranges: >-
          The ranges on {topic} are about {factor:g} times too long, and are held out. If they are in {unit},
          set `scale: {scale:g}`.
        short_ranges: >-
          The ranges on {topic} are about {factor:g} times too short for the landmarks, and are held out. If
          the landmark file is in {unit}, write it in metres or give the unit in its header, as in `x (cm)`.
          If it is in metres, set `scale: {scale:g}`.
    wrong_sign:
      level: error
      meaning: >-
        Two sensors report opposite speeds or turns. One is held out, and the message says which. Until the map
        settles it, the covariance covers both.
      cure: Check that the IMU's mount is the right way up, and that the wheels are not swapped.
      cases:
        twist: >-
          The {part} twist on {topic} does not have the sign of the message's own pose, whose steps are fused
          instead. Correct its driver.
        decided: >-
          {source} and {kept} have opposite signs on {axis} (factor -1): the other sensors side with {kept}, so
          {source} is held out. Check that the IMU's `mount` has it the right way up, and that the wheels are not
          swapped.
        undecided: >-
          {first} and {second} turn opposite ways or drive opposite ways ({axis}, factor -1): one has the wrong
          sign. {kept} is kept. Check that the IMU's `mount` has it the right way up, and that the wheels are not
          swapped.
    gyro_disagrees:
      level: error
      meaning: The gyro shows next to none of the turns that the wheels make, and is held out.
      cure: Check its units and mount.
      message: >-
        The {axis} of {source} is {factor:.2g} times that of {kept}, and is held out. Check its units and `mount`.
    frozen:
      level: error
      meaning: A gyro or an odometry repeats one value while another sensor shows otherwise, and is held out.
      cure: Restart its driver.
      message: The {axis} of {source} is frozen, so it is held out. Restart its driver.
    frozen_twist:
      level: error
      meaning: An odometry's twist repeats one value while its pose moves on. The pose's steps are fused instead.
      cure: Restart its driver.
      cases:
        twist: >-
          The {part} twist on {topic} repeats one value while the message's own pose moves on, so the pose's steps are
          fused instead. Restart its driver.
    wrong_frame:
      level: error
      meaning: An odometry's twist is along the axes of the odom frame. The pose's steps are fused instead.
      cure: Have the driver publish it in `child_frame_id`.
      cases:
        twist: >-
          The {part} twist on {topic} is along the axes of the odom frame, so the steps of its pose are fused instead.
          Its driver must publish it in `child_frame_id`.
    compass_disagrees:
      level: warning
      meaning: An IMU's yaw contradicts the gyro or the wheels, and is held out while it does.
      cure: Correct the driver, move the IMU away from steel and motors, or leave `yaw` out of `use`.
      cases:
        disturbed: >-
          The yaw on {topic} is {offset:.0f}° off what the yaw rates add up to, and is held out while it is. If this
          recurs, move the IMU away from steel and motors, or leave `yaw` out of `use`.
        stuck: The yaw on {topic} stays the same while the base turns, and is held out. Restart its driver.
        reversed: >-
          The yaw on {topic} turns the wrong way, and is held out. Its driver must count anticlockwise (ENU, not NED).
        degrees: >-
          The yaw on {topic} turns far too fast, and is held out. Its driver must use radians, not degrees.
    compass_undecided:
      level: warning
      meaning: An IMU's yaw and the only sensor of the yaw rate disagree. The covariance covers both.
      cure: Check for steel near the IMU, and for slip.
      message: >-
        The yaw on {topic} and the yaw rate on {other} disagree, and no third sensor settles it. The covariance
        covers both. Check for steel near the IMU, and for slip.
    unmeasured_axis:
      level: warning
      meaning: >-
        An axis in use has a variance of 1000 or more, or an IMU's -1, so it is not fused. The wheels' speed
        or yaw rate still serves while no other sensor gives it.
      cure: Correct the driver, or leave the axis out of `use`.
      cases:
        fallback: >-
          {topic} marks {axis} as not measured, so it serves only while no other sensor gives it. Correct the
          driver's covariance, or leave the axis out of `use`.
        unfused: >-
          {topic} marks {axis} as not measured, so it is not fused. Correct the driver's covariance, or leave
          the axis out of `use`.
    bad_covariance:
      level: warning
      meaning: Its variance is negative, and is ignored.
      cure: Correct the driver.
      message: "{topic} gives {axis} a variance of {variance:g}, which is ignored. Fix the driver."
    no_covariance:
      level: warning
      meaning: Its variance is zero and `learn` is off. With learning on, zero is no fault.
      cure: Set `stddev` or `yaw_rate_stddev`.
      message: "{topic} gives {axis} no variance, and `learn` is off. Set `{key}`."
    disagrees:
      level: warning
      meaning: >-
        A speed or turn rate contradicts another sensor's, and is ignored while it does. If nothing shows which
        of the two is wrong, both are named and the covariance covers both.
      cure: Check its mount and units.
      cases:
        decided: >-
          {topic} disagrees with the other sensors on {axis}, and is ignored while it does. Check its mount and units.
        undecided: >-
          {first} and {second} disagree on {axis}, and nothing has shown which is wrong. The covariance covers both.
          Check their mounts and units.
    odd_calibration:
      level: warning
      meaning: A speed or range scale has been learned to be over 20% out, or a range's lag over 0.3 s.
      cure: Check the wheel radius and the units. `kbf tune` finds a `delay`.
      message: Its {term} has been learned to be {value:.2f}, not near {usual:g}.
      cases:
        speed_scale: Check the wheel radius, and that the landmark file is in metres.
        range_scale: Check `scale`, and that the landmark file is in metres.
        lag: That many seconds are more than can be made good. `kbf tune` finds its `delay`.
    wheel_slip:
      level: warning
      meaning: The wheels contradict the gyro, or the sensors of position.
      cure: If it lasts, check the wheels' size and track.
      cases:
        rates: >-
          {topic} disagrees with the other sensors on {axis}, and is ignored while it does. The wheels are slipping;
          if this lasts, check their size and track.
        position: >-
          The base does not move as {topic} says: its wheels slip, it is being carried, or a lone sensor of position
          is drifting. The position follows the other sensors until they agree again.
    overconfident:
      level: warning
      meaning: >-
        A sensor's residuals, or the error against the ground truth, are larger than the filter claims.
      cure: "Check mounts and `delay`. With `learn: false`, raise `stddev`."
      cases:
        learned: >-
          The filter is overconfident: NIS on {topic} is {nis:.1f}, not near 1. Check its mount and delay.
        fixed: >-
          The filter is overconfident: NIS on {topic} is {nis:.1f}, not near 1. Raise its `stddev`, or set `learn:
          true`.
        truth: >-
          The filter is overconfident: its error is {ratio:.1f} times what it claims (NEES {nees:.1f}). Check
          the landmarks' positions, the sensors' mounts and delays, and that the ground truth is of the base,
          in the map frame.
    truth_unmatched:
      level: warning
      meaning: The ground truth's stamps do not meet the estimate's.
      cure: Put it on the sensors' clock.
      message: >-
        None of {count} ground truth messages could be compared with the estimate. Check that their positions
        are finite and that their stamps are on the sensors' clock.
    not_saved:
      level: warning
      meaning: The `save_pose` file cannot be written.
      cure: Choose another place.
      message: "{error}"
      cases:
        unreadable: It is left as it is, and nothing is saved. Remove it or name another, and restart.

- title: Landmarks
  codes:
    unplaced_landmark:
      level: warning
      meaning: With `map_landmarks`, a landmark's ranges still fit more than one place.
      cure: Drive a few metres, and through a turn.
      message: The ranges to {ids} fit more than one place so far.
      cases:
        drive: Drive a few metres, and through a turn.
        no_odometry: Add odometry or bearings.
    restless_landmark:
      level: warning
      meaning: Something that was being mapped did not stay in one place, and is ignored.
      cure: If it is a landmark, fix it in place.
      message: "{ids} did not stay in one place, and are left off the map. Fix what is a landmark."
    map_full:
      level: warning
      meaning: >-
        The limit of 100 mapped landmarks is reached. Further ones are ignored, or taken as exact if listed.
      cure: Use `kbf survey`.
      message: The limit of {limit} mapped landmarks is reached, so no more are added. Use `kbf survey`.
    unlisted_landmark:
      level: warning
      meaning: Ids came up that the landmark file does not have.
      cure: Add them, or correct their spelling.
      message: "Ranges to {ids} are ignored: the landmark file does not list them."
      cases:
        similar: The nearest listed id is {nearest}.
    frozen_landmark:
      level: error
      meaning: A range keeps one value while the robot moves, and is ignored.
      cure: Restart the anchor.
      message: The range to {id} is frozen at {range:.2f} m and is ignored. Restart it.
    swapped_landmarks:
      level: error
      meaning: One id's ranges fit another's place.
      cure: Exchange the two in the file.
      cases:
        ranges: "The ranges to {id} fit the place of {other}: their ids are probably swapped in the file."
        survey:
          level: warning
          message: "{id} stands where the file has {other}: they are swapped. Use the new file."
    moved_landmark:
      level: error
      meaning: Its ranges fit another place, which the message gives.
      cure: Survey it again.
      cases:
        ranges: "{id} seems to have moved to x {x:.1f}, y {y:.1f}. Correct the landmark file."
        survey:
          level: warning
          message: "{id} has moved {distance:.2f} m from the file's place, to {place}. Use the new file."
    misfitting_landmark:
      level: warning
      meaning: Its ranges are off while the others fit.
      cure: Clear its path, or check its place.
      message: "The ranges to {id} are off by {offset:+.1f} m:"
      cases:
        long: >-
          its path is blocked, or it has moved. Check the landmark file, and if many are off, that it and the
          ranges are in metres.
        short: >-
          it has probably moved. Check the landmark file, and if many are off, that it and the ranges are in
          metres.
    biased_landmark:
      level: warning
      meaning: It reads long or short by an amount that has been learned.
      cure: Check its antenna delay and its place.
      message: "{id} reads {bias:.2f} m"
      cases:
        long: >-
          long, which has been learned. Check its antenna delay, and whether it has moved from its place in
          the landmark file.
        short: >-
          short, which has been learned. Check its antenna delay, and whether it has moved from its place in
          the landmark file.
    few_landmarks_heard:
      level: warning
      meaning: Fewer than three have given a range in the last 15 s, where more did before.
      cure: Check the others' power and reach.
      message: "Only {count} landmark(s) have been heard lately: {ids}. Check the others' power and reach."
    landmarks_too_high:
      level: error
      meaning: While searching, the ranges are shorter than the landmarks' heights above the sensor.
      cure: Give z in metres above the floor, and check the `mount`.
      message: >-
        The ranges are shorter than the landmarks' heights above the sensor, such as {height:.1f} m. In the
        landmark file z must be in metres above the floor. Check the `mount` too.
    too_few_landmarks:
      level: warning
      meaning: There is one, or two with no bearings. One is an error unless `initial_pose` is set.
      cure: Add more.
      cases:
        one:
          level: error
          message: >-
            With landmarks at one place only, the pose could be turned any way about it. Add more, elsewhere.
        one_with_pose: >-
          With landmarks at one place only, the pose could be turned any way about it. Add more, elsewhere.
        two: >-
          Ranges to two landmarks also fit the robot's mirror image in their line. Add a third, off that line.
    landmarks_in_line:
      level: warning
      meaning: All are within a band 0.2 m wide, so ranges also fit the mirror image.
      cure: Move one off the line.
      message: >-
        The landmarks are in a line, so ranges also fit the robot's mirror image. Move one off that line.
    landmarks_in_plane:
      level: warning
      meaning: The same for a plane, such as one height, when motion is not planar.
      cure: Add one well above or below.
      message: >-
        The landmarks are at one height or in one plane, so ranges fit a place on either side of it. Add one
        well above or below, or set `motion: planar`.
    landmarks_mirrored:
      level: error
      meaning: >-
        The drive fits their mirror image far better. This is tried once, when the pose is first in doubt.
      cure: >-
        Check whether x and y are swapped in the file, and that a left turn gives a positive yaw rate.
      message: >-
        The drive fits their mirror image far better. In the landmark file, x and y are swapped, one is negated
        or ids are exchanged. Or the turn rates have the wrong sign: a left turn must be positive.
    landmarks_upside_down:
      level: warning
      meaning: The IMU shows that their z points down, and the pose is given in that frame.
      cure: "Set `z_axis: down`. If z is the height, check whether x and y are swapped."
      message: >-
        The IMU shows that their z axis points down, so in the map the base is upside down. If that is meant,
        set `z_axis: down`. If z is the height, their x and y are swapped or mirrored.
    landmarks_coincide:
      level: warning
      meaning: Several ids have the same place, to the centimetre.
      cure: Check their rows in the file.
      cases:
        once: "{ids} are at one place. Check their rows in the landmark file."
        often: >-
          {ids} are at one place, and {more} more places are shared. Check their rows in the landmark file.

- title: A survey
  about: >-
    [`kbf survey`](mapping.md) also reports `moved_landmark` and `swapped_landmarks`, and writes the places
    that it found.
  codes:
    mirror_ambiguous:
      level: warning
      meaning: The ranges fit two places, one on each side of the path. The landmark is left out.
      cure: Drive a loop within its reach.
      message: >-
        {id} is left out: its ranges fit both {place} and the mirror image, {mirror}. Drive a loop within its
        reach, not a straight line.
    landmark_unfixed:
      level: warning
      meaning: It was sighted too seldom, or from too few places, and is left out.
      cure: Drive closer, and around it.
      message: "Left out, as the drive cannot fix them: {ids}. Sight them from more places, further apart."
    moving_landmark:
      level: warning
      meaning: No one place fits its readings, so it is left out.
      cure: If it is fixed, check for a blocked view or a shared id.
      message: >-
        Moving, so left out: {ids}. No one place fits their readings. If they are fixed, check for a blocked
        view or a shared id.
      cases:
        glimpsed: "Kept, but seen too briefly to tell: {glimpsed}."
    path_jumps:
      level: warning
      meaning: The sightings contradict the odometry at one moment, and the map may be wrong.
      cure: Survey a drive in which the robot is not carried.
      message: >-
        At {time:.0f} s the path jumps away from the odometry, so the map may be wrong. Survey a drive in which
        the robot is not carried and its wheels do not spin.
    height_unknown:
      level: ok
      meaning: >-
        Its height does not show, so it has no `z`. A warning if it could be over 1 m off the sensor's.
      cure: Drive close by, or measure `z`.
      message: >-
        The drive cannot show the height of {ids}, so they are written as level with the sensor. They may be
        up to {highest:.1f} m off it. Drive close by them, or measure z.
      cases:
        far:
          level: warning
    height_above:
      level: ok
      meaning: Heights were found from ranges, which cannot tell up from down.
      cure: Correct any anchor that is below the tag.
      message: >-
        Ranges cannot tell up from down: heights are written as above the sensor. Correct any below it.
    scales_disagree:
      level: warning
      meaning: >-
        The ranges and the odometry differ in scale by more than their doubts allow: usually 5.5%, or 7% with
        bearings.
      cure: List two measured landmarks.
      message: Its ranges are {ratio:.3f} times what the odometry gives, and the map
      cases:
        ranges: >-
          has the ranges' scale. To be sure, list two landmarks that you have measured, and survey again.
        between: lies between them. To be sure, list two landmarks that you have measured, and survey again.
        odometry: >-
          has the odometry's scale. To be sure, list two landmarks that you have measured, and survey again.
    landmarks_agree:
      level: ok
      meaning: Three or more listed landmarks fit the drive.
      cure: Nothing.
      message: "{count} landmarks agree with the file, and fix the frame."
    few_agree:
      level: warning
      meaning: Some listed landmarks do not fit, and too few fit to be sure which are wrong.
      cure: Measure them again.
      message: >-
        Fewer than three landmarks agree with the file, so others than those named may be the wrong ones. Measure
        them again.
    landmarks_unseen:
      level: warning
      meaning: Listed landmarks were never sighted, and are copied unchecked.
      cure: Check their ids, or drive past them.
      message: "Never sighted, so kept unchecked: {ids}. Check the ids, or drive past them."
    not_surveyed:
      level: ok
      meaning: A GNSS or pose sensor at most says where the map lies. It does not shape it.
      cure: For a sharper frame and scale, list two landmarks that you have measured.
      message: A survey takes the map's shape and scale from the odometry and the sightings, not from this sensor.
    frame_unknown:
      level: warning
      meaning: Nothing ties the map to the frame of a sensor of positions, so `params.yaml` leaves the sensor out.
      cure: Survey a drive in which it has fixes, or list landmarks in its frame.
      message: >-
        Nothing ties the map to this sensor's frame, so params.yaml leaves it out.
        Survey a drive in which it has fixes, or list landmarks in its frame.

- title: The pose
  about: "[Finding the pose](finding.md) explains the search."
  codes:
    lost:
      level: error
      meaning: The sightings contradict the pose, and a search is running.
      cure: Drive a little.
      message: >-
        The sightings contradict the pose, so the robot is lost. It is searching; driving a little helps.
    uncertain:
      level: error
      meaning: The pose's standard deviation is beyond `max_position_stddev` or `max_heading_stddev`.
      cure: Stop the robot, and see which sensor is silent or held out. Raise the limit if the task allows it.
      cases:
        position: >-
          The position's standard deviation is {stddev:.2f} m, beyond `max_position_stddev` ({limit:g} m). See which
          sensor is silent or held out, or raise the limit.
        heading: >-
          The heading's standard deviation is {stddev:.2f} rad, beyond `max_heading_stddev` ({limit:g} rad). See which
          sensor is silent or held out, or raise the limit.
    ambiguous_position:
      level: warning
      meaning: More than one place fits the landmarks in view.
      cure: Drive through a turn, or bring more into view.
      message: >-
        More than one place fits the {count} landmark(s) in view, and the covariance covers them all. Drive
        through a turn, or bring into view landmarks that are not in a line.
    unknown_heading:
      level: warning
      meaning: The position is known, and the heading is not.
      cure: Drive half a metre (a few metres with GNSS), or set `initial_pose`.
      cases:
        landmarks: The position is known, but the heading is not. Drive half a metre, or give `initial_pose`.
        fixes: "{topic} gives no heading. Drive a few metres to find it."
        no_odometry:
          level: ok
          message: "{topic} gives no heading. Add odometry, or a sensor of yaw."
    pose_jumped:
      level: warning
      meaning: A `pose` or `gnss` sensor has stepped away from the odometry. Either it is offset, or the pose was wrong.
      cure: If it recurs, check the sensor's mount and delay, and an antenna's view of the sky.
      cases:
        held: >-
          {topic} has stepped away from the odometry. Either it is offset, as by a reflection, or the base
          was moved. The pose follows the other sensors for now.
        followed: >-
          {topic} kept disagreeing with the odometry, and the pose has jumped to it. Either the pose was wrong, or the
          sensor is still offset. If this recurs, check its mount.
    frozen_pose:
      level: warning
      meaning: A `pose` or `gnss` sensor repeats one reading exactly, while the odometry moves.
      cure: Restart its driver. It is fused again as soon as it changes.
      message: "{topic} repeats one reading while the base moves, and is ignored until it changes. Check its driver."

- title: Bags only
  codes:
    missing_topic:
      level: error
      meaning: A configured topic has no messages.
      cure: Correct `topic`; similar ones are listed.
      message: "{why}"
      cases:
        truth:
          level: warning
    namespace:
      level: ok
      meaning: A note that a relative topic was found in a namespace.
      cure: Nothing.
      message: "{topic} is read from {name}."
    cut:
      level: warning
      meaning: The recording did not end cleanly. What is complete is used.
      cure: The message says what was lost.
      cases:
        empty: "{file} is empty, and was skipped."
        short: >-
          {file} is cut off: its data ends at {end:.3f} s, after {count} complete messages. All of those are
          used.
    bad_metadata:
      level: warning
      meaning: "`metadata.yaml` is unusable, so the files were read one by one."
      cure: "`ros2 bag reindex` rewrites it."
      message: "{path}: read file by file, without metadata.yaml. {refusal}"
    two_types:
      level: warning
      meaning: A topic has two types, and one is skipped.
      cure: Record them under different names.
      message: "{topic} is read as {kept}; its {skipped} is skipped."
    silence:
      level: warning
      meaning: No rows are written for a gap of over 600 s.
      cure: Check the recorder's clock.
      message: No rows are written for the {length:.0f} s of silence before {end:.3f}.
    clocks_apart:
      level: ok
      meaning: A note from `kbf check` that all stamps are far from the recorder's clock.
      cure: Nothing.
      message: >-
        The stamps are {lead} the recorder's clock. That does no harm, and the output is on the stamps' clock.
    two_parents:
      level: error
      meaning: "`kbf check` found two parents for the base or for odom."
      cure: Stop all but one publisher.
      message: "The bag gives {child} more than one parent: {parents}. Stop all but one publisher."
    no_landmarks:
      level: warning
      meaning: "`kbf check` had no landmarks to judge ranges by."
      cure: Give `--landmarks`.
      message: >-
        Ranges need landmarks, so their ids and values were not checked. Give --landmarks a CSV of id,x,y,z.
    unheard_landmarks:
      level: ok
      meaning: A note from `kbf check` of the landmarks that never came up.
      cure: If they were in reach, check their ids.
      message: "{count} of them never came up: {ids}. If in reach, check their ids."

- title: Why a reading was not fused
  about: Each sensor counts its readings by reason. A few outliers and blocked paths are normal.
  reasons:
    outlier:
      meaning: The residual is beyond `gate`.
      cure: Check the mount, the units and the landmarks' places.
    blocked path:
      meaning: The range is too long, as when something is in the way.
      cure: Raise the anchors, or add some.
    disagrees with the other sensors:
      meaning: A speed or yaw rate contradicts the sensor that is believed.
      cure: See `disagrees` and `wheel_slip`.
    landmark disagrees with the others:
      meaning: Its ranges have kept misfitting, so it is set aside.
      cure: See `swapped_landmarks` and `moved_landmark`.
    held out:
      meaning: The sensor is frozen, or has the wrong sign, units or axis.
      cure: See `wrong_sign` and `gyro_disagrees`.
    wrong units:
      meaning: The reading is not in SI units.
      cure: See `wrong_units`.
    frozen:
      meaning: The reading repeats one value.
      cure: See `frozen_landmark` and `frozen_pose`.
    landmark not placed yet:
      meaning: With `map_landmarks`, the reading serves only to place its landmark.
      cure: See `unplaced_landmark`.
    landmark does not stand still:
      meaning: It was withdrawn from the map twice.
      cure: See `restless_landmark`.
    map is full:
      meaning: There is no room for another landmark.
      cure: See `map_full`.
    unlisted landmark:
      meaning: The id is not in the landmark file.
      cure: Ids are compared as text; `kbf check` lists those seen.
    matches no one landmark:
      meaning: A sighting with no id fits none, or several.
      cure: Space the landmarks further apart, or map `id`.
    impossible value:
      meaning: A range is not between 0 and 10 km, a rate is beyond any robot's, or a fix is not on Earth.
      cure: Check `scale`.
    no fix:
      meaning: The receiver says that it has no fix, or gives 0, 0 or a variance of 1000 m² or more.
      cure: Give the antenna a view of the sky.
    no reading:
      meaning: A range is exactly 0, as in the unused places of an array.
      cure: Nothing.
    not a number:
      meaning: A value is NaN or infinite.
      cure: Check the driver.
    outside the message's limits:
      meaning: A `Range` is beyond its own `min_range` or `max_range`.
      cure: Correct the driver's limits.
    marked as not measured:
      meaning: Every axis in use has a huge variance, or an IMU's -1.
      cure: See `unmeasured_axis`.
    odometry reset:
      meaning: The pose went back to zero, and is the new baseline.
      cure: Find what restarts the driver.
    older than the rewind window:
      meaning: It came too late.
      cure: See `stamps_late`.
    no usable time:
      meaning: Neither its stamp nor its receipt is a time.
      cure: Check the clock.
    lost in transport:
      meaning: It never reached the filter.
      cure: See `messages_lost`.
    malformed:
      meaning: The bytes do not fit the type.
      cure: Check `type`, and that both sides have the same version of it.
    not plain CDR:
      meaning: The message has another encoding.
      cure: Publish or record it as CDR.
    over 4096 items:
      meaning: The list of ranges is too long.
      cure: Check `items`.
    has no id:
      meaning: In a survey, the sighting names no landmark.
      cure: Map `id`.
    not a usable range:
      meaning: In a survey, the range is not a positive, finite number.
      cure: Check the driver and `scale`.
    outside the odometry's time:
      meaning: In a survey, it came while there was no odometry.
      cure: Record the odometry for the whole drive.
    of a landmark that is left out:
      meaning: The survey did not keep its landmark.
      cure: See `landmark_unfixed`, `mirror_ambiguous` and `moving_landmark`.
    blocked or astray:
      meaning: The range does not fit the surveyed map.
      cure: Raise the anchors, or clear their paths.
    not used in a survey:
      meaning: A survey has no use for this sensor.
      cure: See `not_surveyed`.
