# bubblewrap for confined cells and environments. Podman and a local image for the container tests.

apt_install bubblewrap curl util-linux podman runc slirp4netns

# The default limits are more than a machine that is itself a container may grant.
printf '%s\n' '[containers]' 'default_ulimits=["nofile=1024:20000","nproc=4096:4096"]' '[engine]' 'runtime="runc"' \
  >"$CI_CACHE/containers.conf"
export CONTAINERS_CONF=$CI_CACHE/containers.conf LACUNA_ENGINE=podman
LACUNA_TEST_IMAGE=$(timeout 300 scripts/test-image.sh)
export LACUNA_TEST_IMAGE
timeout 120 podman run --rm --network none "$LACUNA_TEST_IMAGE" true
