"""The gateway alone: ros2 launch interlock_gateway gateway.launch.py dir:=$HOME/rover"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import EnvironmentVariable, LaunchConfiguration
from launch_ros.actions import Node

# Each argument, the setting that it overrides, and its description.
SETTINGS = [
    ("use_sim_time", "use_sim_time", "Read stamps against /clock"),
    ("watch_only", "robot.watchOnly", "Send the robot nothing"),
    ("cmd_vel", "ros.cmdVel", "The base's velocity topic"),
    ("nav2_cmd_vel", "ros.nav2.cmdVel", "Go through Nav2, whose velocities arrive here"),
]


def gateway(context):
    # An argument that is not given must leave the config's value alone.
    given = {
        setting: LaunchConfiguration(name)
        for name, setting, _ in SETTINGS
        if context.launch_configurations[name]
    }
    node = Node(
        package="interlock_gateway",
        executable="interlock",
        name="interlock",
        arguments=["run", "--dir", LaunchConfiguration("dir")],
        parameters=[given] if given else [],
        output="screen",
    )
    return [node]


def generate_launch_description():
    folder = DeclareLaunchArgument(
        "dir",
        default_value=EnvironmentVariable("INTERLOCK_DIR", default_value=".interlock"),
        description='The folder that "interlock init" made',
    )
    overrides = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, _, description in SETTINGS
    ]
    return LaunchDescription([folder, *overrides, OpaqueFunction(function=gateway)])
