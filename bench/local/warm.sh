# Compiling again in a loaded environment, as a server does.

# shellcheck source=bench/lib/local.sh
. "$BENCH/lib/local.sh"

for manifest in resources collectors chains hiera; do
  enter "$manifest" 2500
  printf '%-20s ' "warm $manifest"
  { "${compile[@]}" --repeat 50 >/dev/null; } 2>&1
done
