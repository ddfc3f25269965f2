# A clean Debian for the .deb to be installed in, from the mirror and release of this machine.
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
  debootstrap systemd-container >/dev/null
export INTERLOCK_TEST_DEBIAN_ROOT="$INTERLOCK_TEST_CACHE/debian-root"
if [ ! -d "$INTERLOCK_TEST_DEBIAN_ROOT" ]; then
  debian_release="$(source /etc/os-release && echo "$VERSION_CODENAME")"
  debian_mirror="$(apt-get indextargets --format '$(REPO_URI)' "Release: $debian_release" | sed -n 1p)"
  rm -rf "$INTERLOCK_TEST_DEBIAN_ROOT.partial"
  debootstrap --variant=minbase --include=systemd,sudo \
    "$debian_release" "$INTERLOCK_TEST_DEBIAN_ROOT.partial" "$debian_mirror" >/dev/null
  mv "$INTERLOCK_TEST_DEBIAN_ROOT.partial" "$INTERLOCK_TEST_DEBIAN_ROOT"
fi

# Installing from `npm pack` and from a git URL takes minutes and needs the registry.
export INTERLOCK_TEST_NPM_INSTALL=1
