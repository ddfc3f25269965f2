# The Python client's packages, in a folder of their own.
python3 -m pip install --quiet --upgrade --disable-pip-version-check --root-user-action=ignore \
  --target "$INTERLOCK_TEST_CACHE/python" paho-mqtt==2.2.0 PyNaCl==1.6.2
