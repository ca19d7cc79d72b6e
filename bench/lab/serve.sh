# The server at its default settings, with a function in Ruby, as every real site has.
# image: server

# shellcheck source=bench/lib/serve.sh
. "$BENCH/lib/serve.sh"

cat >>code/environments/production/manifests/site.pp <<'END'
notify { own::label($facts[serial]): }
END
install -D /dev/stdin code/modules/own/lib/puppet/functions/own/label.rb <<'END'
%w[json net/http openssl yaml].each { |library| require library }
Puppet::Functions.create_function(:'own::label') { def label(serial) = "request #{serial}" }
END

race_servers serve
