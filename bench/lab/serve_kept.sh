# The server with environment_timeout = unlimited, on code that needs no Ruby.
# image: server

# shellcheck source=bench/lib/serve.sh
. "$BENCH/lib/serve.sh"

cat >>code/environments/production/manifests/site.pp <<'END'
notify { "request ${facts[serial]}": }
END

race_servers serve_kept environment_timeout=unlimited
