# xacro, for robot descriptions that are macros. It gets an environment of its own.
if [ ! -x "$INTERLOCK_TEST_CACHE/xacro/only/xacro" ]; then
  python3 -m venv "$INTERLOCK_TEST_CACHE/xacro"
  "$INTERLOCK_TEST_CACHE/xacro/bin/pip" install -q xacro==2.1.1
  mkdir -p "$INTERLOCK_TEST_CACHE/xacro/only"
  ln -sf ../bin/xacro "$INTERLOCK_TEST_CACHE/xacro/only/xacro"
fi
export PATH="$PATH:$INTERLOCK_TEST_CACHE/xacro/only"
