# Deploying 20 branches of 60 modules beside r10k: cold, and with nothing to do.
# image: spec

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

export GIT_{AUTHOR,COMMITTER}_NAME=a GIT_{AUTHOR,COMMITTER}_EMAIL=a@example.test
commit() { git -C "$1" add -A && git -C "$1" commit -qm "$2"; }

# Real modules, each in a repository with two tags.
names=()
for module in "$LAB_MODULES"/*; do
  ((${#names[@]} < 60)) || break
  name=${module##*/}
  names+=("$name")
  git init -q -b main "git/$name"
  cp -rL "$module"/. "git/$name"
  for tag in v1 v2; do
    echo $tag >"git/$name/RELEASE"
    commit "git/$name" $tag
    git -C "git/$name" tag $tag
  done
done
((${#names[@]} == 60)) || give_up 'the lab has fewer than 60 modules'

# Each branch tries another release of one module. Every tenth module follows a branch, so it is fetched each time.
git init -q -b production git/control
for branch in {0..19}; do
  ((branch == 0)) || git -C git/control checkout -qb "change_$branch"
  for place in "${!names[@]}"; do
    wanted="tag: 'v1'"
    ((place != branch)) || wanted="tag: 'v2'"
    ((place % 10 != 9)) || wanted="branch: 'main'"
    echo "mod '${names[place]}', git: 'file:///case/git/${names[place]}', $wanted"
  done >git/control/Puppetfile
  echo "$branch" >git/control/README
  commit git/control "$branch"
done
echo '{cachedir: /case/site/cache, sources: {main: {remote: "file:///case/git/control", basedir: /case/site/environments}}}' >r10k.yaml

# deploy COMMAND...: prints its seconds and its peak megabytes.
deploy() {
  local TIMEFORMAT=%3R
  { time /usr/bin/time -o peak -f %M "$@" >log 2>&1; } 2>seconds || give_up "$(tail -3 log)"
  [[ $(cat site/environments/*/modules/*/RELEASE | wc -l) == 1200 ]] || give_up 'the work was not done'
  echo "$(<seconds) $(($(<peak) / 1024))"
}

declare -A cold again disk
for command in 'r10k deploy environment --modules' 'bunraku deploy'; do
  read -ra words <<<"$command"
  rm -rf site
  sync
  cold[${words[0]}]=$(deploy "${words[@]}") && again[${words[0]}]=$(deploy "${words[@]}") || exit
  disk[${words[0]}]=$(du -sm site | cut -f1)
done

status=0
verdict deploy-cold 10 "${cold[r10k]}" "${cold[bunraku]}" || status=1
verdict deploy-again 10 "${again[r10k]}" "${again[bunraku]}" || status=1
echo "deploy-disk: r10k ${disk[r10k]} MB, bunraku ${disk[bunraku]} MB, goal a fifth"
((disk[bunraku] * 5 <= disk[r10k])) || status=1
exit $status
