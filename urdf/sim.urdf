<?xml version="1.0"?>
<!-- The simulated robot: a differential drive with a lidar at its centre and a small arm above it. -->
<robot name="interlock_sim">
  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.1"/>
      <geometry><box size="0.42 0.33 0.16"/></geometry>
    </visual>
    <collision>
      <origin xyz="0 0 0.1"/>
      <geometry><box size="0.42 0.33 0.16"/></geometry>
    </collision>
  </link>

  <link name="laser">
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="0.035" length="0.04"/></geometry>
    </visual>
  </link>
  <joint name="laser_mount" type="fixed">
    <parent link="base_link"/>
    <child link="laser"/>
    <origin xyz="0 0 0.2"/>
  </joint>

  <link name="turret">
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><cylinder radius="0.05" length="0.06"/></geometry>
    </visual>
  </link>
  <joint name="waist" type="revolute">
    <parent link="base_link"/>
    <child link="turret"/>
    <origin xyz="0 0 0.24"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" velocity="2" effort="20"/>
  </joint>

  <link name="upper_arm">
    <visual>
      <origin xyz="0 0 0.125"/>
      <geometry><box size="0.05 0.05 0.25"/></geometry>
    </visual>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" velocity="1.5" effort="20"/>
  </joint>

  <link name="forearm">
    <visual>
      <origin xyz="0 0 0.1"/>
      <geometry><box size="0.04 0.04 0.2"/></geometry>
    </visual>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.25"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.6" upper="2.6" velocity="2" effort="10"/>
  </joint>

  <link name="hand">
    <visual>
      <origin xyz="0 0 0.02"/>
      <geometry><box size="0.03 0.1 0.04"/></geometry>
    </visual>
  </link>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0 0 0.2"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.8" upper="1.8" velocity="3" effort="5"/>
  </joint>

  <link name="finger">
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><box size="0.02 0.01 0.06"/></geometry>
    </visual>
  </link>
  <joint name="gripper" type="prismatic">
    <parent link="hand"/>
    <child link="finger"/>
    <origin xyz="0 -0.03 0.04"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.06" velocity="0.1" effort="20"/>
  </joint>
</robot>
