# For the scenarios that deploy from repositories in /srv/git to /srv/environments.

# push_files REPOSITORY BRANCH [FILE=TEXT]...: a commit. A new branch starts from the last one used; FILE= removes the file.
push_files() {
  local folder=/srv/git/$1 pair
  export GIT_{AUTHOR,COMMITTER}_NAME=a GIT_{AUTHOR,COMMITTER}_EMAIL=a@example.test GIT_{AUTHOR,COMMITTER}_DATE=2020-01-01T00:00:00Z
  [[ -d $folder ]] || git init -q -b "$2" "$folder"
  git -C "$folder" checkout -q "$2" -- 2>/dev/null || git -C "$folder" checkout -qb "$2"
  for pair in "${@:3}"; do
    rm -rf "${folder:?}/${pair%%=*}"
    [[ -z ${pair#*=} ]] || install -Dm644 /dev/stdin "$folder/${pair%%=*}" <<<"${pair#*=}"
  done
  git -C "$folder" add -A
  git -C "$folder" commit -q --allow-empty -m change
}

# The repository `web`, with the branch `main` and the tag `v1`.
push_module() {
  push_files web main README=one spec/a=test
  git -C /srv/git/web tag v1
}

# r10k_yaml [KEYS-OF-THE-SOURCE [OTHER-KEYS]]
r10k_yaml() {
  echo "{cachedir: /srv/cache, sources: {main: {remote: /srv/git/control, basedir: /srv/environments, ${1:-}}}, ${2:-}}" >r10k.yaml
}

# deployed [FOLDER]: each file as the server would find it, with its first line.
deployed() (
  cd "${1:-/srv/environments}" || exit
  find -L . \( -name .git -o -name '.bunraku*' -o -name .r10k-deploy.json \) -prune -o -type f -printf '%P\n' |
    LC_ALL=C sort | while read -r file; do
    [[ $file == *Puppetfile* ]] || echo "  $file: $(head -1 "$file")"
  done
)

# r10k_deploys ARGUMENT...: the exit status of `r10k deploy`, and then what is there.
r10k_deploys() {
  quietly r10k deploy "$@"
  deployed /srv/environments
}

# publish_release OWNER-NAME VERSION: puts it on the Forge that start_forge starts.
publish_release() {
  local top=/srv/releases/$1-$2
  mkdir -p "$top/spec" /srv/forge
  echo "$2" | tee "$top/spec/a" >"$top/README"
  echo "{\"name\": \"$1\", \"version\": \"$2\", \"dependencies\": []}" >"$top/metadata.json"
  tar -C /srv/releases -czf "/srv/forge/$1-$2.tar.gz" "$1-$2"
}

# It is at http://127.0.0.1:8070.
start_forge() {
  python3 "$CONFORMANCE/lib/small_forge.py" 8070 </dev/null >/dev/null 2>&1 &
  await curl -s http://127.0.0.1:8070/v3/modules/none
}
