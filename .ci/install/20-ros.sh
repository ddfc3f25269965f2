# A real ROS 2 for the tests. It comes before `npm ci`, so that rclnodejs builds against it.
# To use it by hand: source "$INTERLOCK_TEST_CACHE/ros/setup.sh".
# INTERLOCK_TEST_ROS names the release: kilted or jazzy.
ros_release="${INTERLOCK_TEST_ROS:-kilted}"
ros_wheels=".ci/install/ros-$ros_release.txt"
ros_prefix="$INTERLOCK_TEST_CACHE/ros"
ros_interfaces="$PWD/test/support/ros/interfaces"
ros_recipe="$(find .ci/install/20-ros.sh "$ros_wheels" test/support/ros/interfaces -type f | sort | xargs cat | sha256sum)"

if [[ "$(cat "$ros_prefix/recipe" 2>/dev/null)" != "$ros_recipe" ]]; then
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    python3-dev python3-venv cmake make g++ >/dev/null
  python3 -m venv --clear "$ros_prefix"
  "$ros_prefix/bin/pip" install --quiet --no-deps --requirement "$ros_wheels"

  # The wheels' CMake files name folders of the machine that built them.
  grep -rl /opt/python "$ros_prefix"/share/*/cmake | xargs --no-run-if-empty sed -i \
    "s#/opt/python/cp311-cp311/include#/usr/include#g; s#/opt/python/cp311-cp311#$ros_prefix#g" || true
  # Their C libraries pull in Python bindings, which must then load outside Python too.
  "$ros_prefix/bin/patchelf" --add-needed libpython3.11.so.1.0 "$ros_prefix"/lib/*_generator_py.so
  # rclnodejs finds the prefix with `which ros2`, and no wheel has that command.
  printf '#!/bin/sh\necho "this ROS 2 has no command line" >&2\nexit 1\n' >"$ros_prefix/bin/ros2"
  chmod +x "$ros_prefix/bin/ros2"
  cat >"$ros_prefix/setup.sh" <<END
export ROS_DISTRO=$ros_release AMENT_PREFIX_PATH="$ros_prefix" PATH="$ros_prefix/bin:\$PATH"
export LD_LIBRARY_PATH="$ros_prefix/lib$(printf ':%s' "$ros_prefix"/lib/python3*/site-packages/ros_*.libs)"
END

  for ros_package in "$ros_interfaces"/*/; do
    (
      source "$ros_prefix/setup.sh"
      build="$(mktemp -d)"
      cmake -S "$ros_interfaces" -B "$build" -Wno-dev -DPACKAGE="$(basename "$ros_package")" \
        -DCMAKE_PREFIX_PATH="$ros_prefix" -DCMAKE_INSTALL_PREFIX="$ros_prefix" -DBUILD_TESTING=OFF
      cmake --build "$build" --parallel "$(nproc)" --target install
      rm -r "$build"
    ) >/dev/null
  done
  echo "$ros_recipe" >"$ros_prefix/recipe"
fi
source "$ros_prefix/setup.sh"
