"""The demo over ROS: the simulator is one node and the gateway another.

Both live under /interlock_demo, so the demo cannot drive a real robot on the same network.
"""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

PROGRAM = {"package": "interlock_gateway", "executable": "interlock"}


def demo(context):
    folder = context.launch_configurations["dir"]

    def node(name, command, **more):
        return Node(
            **PROGRAM,
            name=name,
            namespace="interlock_demo",
            arguments=[command, "--dir", folder],
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
            output="screen",
            on_exit=Shutdown(),
            **more,
        )

    nodes = [
        node("simulator", "sim-node"),
        node("interlock", "demo", parameters=[{"robot.driver": "ros2"}]),
    ]
    if (Path(folder) / "interlock.yaml").exists():
        return nodes
    init = ["demo", "--init-only", "--dir", folder]
    return [ExecuteProcess(cmd=[ExecutableInPackage(**PROGRAM), *init], output="screen", on_exit=nodes)]


def generate_launch_description():
    folder = DeclareLaunchArgument(
        "dir", default_value=".interlock-demo", description="Made on the first run"
    )
    return LaunchDescription([folder, OpaqueFunction(function=demo)])
