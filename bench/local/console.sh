# How the time of each page of the console grows from 1,000 nodes to 10,000. It needs curl and Python.

SIZES=(1000 10000)
ROUNDS=21
declare -A base
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT

# serve SIZE: starts a server on so many made-up nodes, and signs in.
serve() {
  local home=$PWD/$1 link
  mkdir "$home"
  printf '%s\n' "vardir = $home/var" "ssldir = $home/ssl" "cadir = $home/ca" "codedir = $home" "rundir = $home" \
    "logdir = $home" "publicdir = $home" 'certname = localhost' 'key_type = ec' 'storeconfigs = true' \
    'bindaddress = 127.0.0.1' 'listen_port = 0' 'puppetdb_port = 0' 'console_port = 0' >"$home/puppet.conf"
  python3 "$BENCH/lib/fleet.py" --nodes "$1" --reports 2 --resources 20 | "$PROGRAM" import - --confdir "$home" >/dev/null
  "$PROGRAM" server --confdir "$home" >"$home/output" 2>&1 &
  until link=$("$PROGRAM" console --confdir "$home" 2>/dev/null); do
    kill -0 $!
    sleep 0.2
  done
  curl -sSf --noproxy '*' -c "$home/cookies" "$link"
  base[$1]=${link%login*}
}

# fetch SIZE PAGE [FLAG]...
fetch() {
  curl -sSfg --noproxy '*' -b "$1/cookies" "${base[$1]}$2" "${@:3}"
}

# address SIZE PAGE: 'FROM>TO' stands for the first link on the page FROM that leads to a page TO.
address() {
  if [[ $2 == *'>'* ]]; then
    fetch "$1" "${2%>*}" | grep -o "href=\"./${2#*>}?[^\"]*" | sed -n '1{s/^href=".\///;s/&#38;/\&/g;p}'
  else
    echo "$2"
  fi
}

# median SIZE: in milliseconds.
median() {
  sort -g "$1/times" | awk -v middle=$((ROUNDS / 2 + 1)) 'NR == middle { print $1 * 1000 }'
}

for size in "${SIZES[@]}"; do serve "$size"; done

status=0
declare -A path
printf '%-42s %9s %9s\n' page "${SIZES[@]}"
for page in '' failures 'failures>failure' changes 'changes?kind=drift' 'changes>change' nodes 'nodes?health=failed' \
  'nodes?order=oldest' 'nodes?q=web' 'nodes?q=os.family=Debian' 'nodes?q=class=profile::ssh' 'nodes>node' 'nodes>run' \
  facts 'fact?name=os' 'fact?name=os.name' 'fact?name=networking.ip' 'query?q=resources[certname,title]{}' certificates; do
  for size in "${SIZES[@]}"; do
    path[$size]=$(address "$size" "$page")
    : >"$size/times"
  done
  # A machine's speed drifts, so the sizes take turns.
  for _ in $(seq "$ROUNDS"); do
    for size in "${SIZES[@]}"; do
      fetch "$size" "${path[$size]}" -o /dev/null -w '%{time_total}\n' >>"$size/times"
    done
  done
  awk -v page="/${page#*>}" -v small="$(median "${SIZES[0]}")" -v large="$(median "${SIZES[1]}")" 'BEGIN {
    printf "%-42s %6.1f ms %6.1f ms   x %4.1f\n", page, small, large, large / small
    exit large > 3 * small
  }' || status=1
done
exit "$status"
