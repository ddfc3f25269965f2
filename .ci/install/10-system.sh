# Chromium for the page, Mosquitto for the bridge, and the tools that check the package.
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
  chromium-headless-shell mosquitto mosquitto-clients debootstrap iproute2 systemd openssl >/dev/null
