"""The gateway and Nav2's navigation stack, with every velocity of Nav2's passing the guard.

Start localisation (AMCL or SLAM) separately. It takes gateway.launch.py's arguments too.
"""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import SetRemap

GUARD = "nav2_cmd_vel"


def remaps(navigation):
    """The first rule that matches wins, and these come before Nav2's own."""
    rules = [
        (f"{node}:cmd_vel", "cmd_vel_nav")
        for node in ("controller_server", "behavior_server", "velocity_smoother")
    ]
    # Without a collision monitor, as on Humble, the smoother is what writes to the base.
    if "nav2_collision_monitor" not in navigation.read_text():
        rules.append(("velocity_smoother:cmd_vel_smoothed", GUARD))
    rules.append(("cmd_vel", GUARD))
    return [SetRemap(source, target) for source, target in rules]


def include(file, **arguments):
    source = PythonLaunchDescriptionSource(str(file))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())


def generate_launch_description():
    bringup = Path(get_package_share_directory("nav2_bringup"))
    navigation = bringup / "launch" / "navigation_launch.py"
    params_file = DeclareLaunchArgument(
        "params_file",
        default_value=str(bringup / "params" / "nav2_params.yaml"),
        description="Nav2's parameters",
    )
    gateway = include(Path(__file__).with_name("gateway.launch.py"), nav2_cmd_vel=GUARD)
    nav2 = include(
        navigation, params_file=LaunchConfiguration("params_file"), use_composition="False"
    )
    # Each is in a group of its own, so that neither sees the other's defaults or remaps.
    return LaunchDescription(
        [params_file, GroupAction([gateway]), GroupAction([*remaps(navigation), nav2])]
    )
