# A server that misbehaves on request. mock_server/__init__.py describes its rules.

# mock_start [PORT]...: makes a CA and serves /case/mock, by default on 8140.
mock_start() {
  mkdir -p /case/mock/production /srv/mock
  rm -f /srv/mock/ready
  PYTHONPATH=$CONFORMANCE/lib python3 -m mock_server "${@:-8140}" >&2 </dev/null &
  MOCK_PID=$!
  until [[ -e /srv/mock/ready ]]; do
    kill -0 $MOCK_PID 2>/dev/null || give_up "the mock server did not start"
    sleep 0.1
  done
}

mock_stop() {
  kill "$MOCK_PID"
  wait "$MOCK_PID"
  return 0
}

# mock_rules [RULE]...: replaces the rules.
mock_rules() { printf '%s\n' "$@" >/srv/mock/rules; }

# mock_run LABEL NAME [ARGUMENT]...: agent_run, then what the mock server was asked and told.
mock_run() {
  rm -f /srv/mock/{asked,report.json,catalog-request.json,facts.json}
  agent_run "$@"
  local asked
  asked=$(cat /srv/mock/asked 2>/dev/null)
  echo "  asked:${asked:+ $asked}"
  mock_seen report '[.status, .environment, .cached_catalog_status]'
}

# mock_seen report|catalog-request|facts FILTER: jq on the last one that arrived.
mock_seen() {
  local file=/srv/mock/$1.json
  [[ -e $file ]] || file=/dev/null
  json_pick "$1" "$2" <"$file"
}
