# Prints JSON, YAML and files in a form that is the same under both programs.

# give_up MESSAGE: ends the scenario.
give_up() {
  echo "$1"
  exit 1
}

yaml_as_json() {
  [[ -e $1 ]] && ruby --disable-gems -ryaml -rjson -e \
    'puts JSON.generate(YAML.unsafe_load(File.read(ARGV[0]).gsub(/ !ruby\/object:\S+/, "")))' "$1"
}

# json_pick LABEL FILTER: one line for the JSON on stdin, with sorted keys.
json_pick() {
  local picked
  picked=$(jq -cS "$2" | paste -sd ' ')
  echo "  $1: ${picked:-none}"
}

# files_hold FILE...: a line for each file, with its lines joined by |.
files_hold() {
  local file
  for file; do
    [[ -e $file ]] && echo "  $file: $(paste -sd '|' "$file")" || echo "  $file is absent"
  done
}

# files_under DIR: a line for everything below DIR.
files_under() {
  find "$1" -mindepth 1 \( -type l -printf '  %P -> %l\n' -o -type d -printf '  %P/\n' -o -printf '  %P\n' \) |
    LC_ALL=C sort
}
