# The reference MCAP reader, which shares no code with the writer that replays use.
python3 -m pip install --quiet --upgrade --disable-pip-version-check --root-user-action=ignore \
  --target "$INTERLOCK_TEST_CACHE/mcap" mcap==1.6.0
