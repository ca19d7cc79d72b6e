# A small local plan, and one command on 100 SSH targets beside plain ssh.

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

mkdir plans
echo 'name: bench' >bolt-project.yaml
cat >plans/init.pp <<'END'
plan bench {
  run_command('true', 'localhost')
  apply('localhost') { notify { 'hello': } }
}
END

# Each target has a loopback address of its own, so that none shares a connection.
start_sshd
seq -f '127.0.1.%g' 100 >addresses
/usr/sbin/sshd -o Port=2203 -o MaxStartups=200 -o PidFile=none
ssh_flags='-i key -p 2203 -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null'
targets=$(sed 's/$/:2203/' addresses | paste -sd,)

# mean NAME RUNS COMMAND
mean() {
  hyperfine --warmup 1 --runs "$2" --export-json times.json "$3" >log 2>&1 || give_up "$1 failed: $(tail -3 log)"
  printf '%-28s %7.3f s\n' "$1" "$(jq '.results[0].mean' times.json)"
}

mean 'local plan' 20 'bunraku plan run bench'
mean '100 targets' 2 "bunraku command run true --targets $targets --user root --private-key key --no-host-key-check"
mean '100 targets, plain ssh' 2 "xargs -P100 -I{} ssh $ssh_flags root@{} true <addresses"
