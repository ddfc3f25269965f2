# Copy this to /etc/interlock/provision.yaml in an image. Each box applies it at its first boot, and
# makes its own keys then. Do not start the service in the image itself.

# A built-in profile, or a .yaml file beside this one.
profile: sim

# The ROS that the service runs in.
# environment:
#   setupFile: /opt/ros/humble/setup.bash
#   variables: { ROS_DOMAIN_ID: 7, RMW_IMPLEMENTATION: rmw_cyclonedds_cpp }

# Their tokens are written to /var/lib/interlock/first-tokens.json.
operators:
  - { name: admin, role: admin }

# The rest is laid over the profile, and takes any setting of interlock.yaml.
robot:
  # {hostname} and {machine}, a hash of /etc/machine-id, tell the clones of one image apart.
  id: "picker-{machine}"

model:
  backend: none
  # backend: local
  # ggufFile: /opt/models/qwen3-4b.gguf

# upstream:
#   url: mqtts://broker.example.com:8883
#   username: pickers
#   passwordFile: /etc/interlock/upstream-password
