# An rspec-puppet suite for a role over Debian's modules: 20 catalogs, with five examples each.
# image: spec

# shellcheck source=bench/lib/machine.sh
. "$BENCH/lib/machine.sh"

mkdir -p site/{manifests,spec/classes,spec/fixtures/modules}
cd site || exit
ln -s "$LAB_MODULES"/{apache,apt,concat,postgresql,stdlib} "$PWD" spec/fixtures/modules/
cp "$CONFORMANCE/facts/debian-12-legacy.json" spec/facts.json

cat >manifests/init.pp <<'END'
class site (Stdlib::Port $port) {
  include apache, postgresql::server
  apache::vhost { 'shop': port => $port, docroot => '/srv/shop' }
  postgresql::server::database { "shop${port}": }
}
END
cat >spec/classes/site_spec.rb <<'END'
require 'json'
require 'rspec-puppet'

RSpec.configure { |config| config.module_path = File.expand_path('../fixtures/modules', __dir__) }

describe 'site' do
  let(:facts) { JSON.parse(File.read('spec/facts.json')).merge('service_provider' => 'systemd') }

  (8001..8020).each do |port|
    context "on port #{port}" do
      let(:params) { { port: port } }

      it { is_expected.to compile.with_all_deps }
      it { is_expected.to contain_apache__listen(port.to_s) }
      it { is_expected.to contain_concat__fragment('shop-apache-header').with_content(/:#{port}>/) }
      it { is_expected.to contain_postgresql__server__database("shop#{port}") }
      it { is_expected.not_to contain_package('nginx') }
    end
  end
end
END

# passing_cpu RUNS COMMAND...
passing_cpu() {
  best_cpu "$@" && grep -q '^100 examples, 0 failures' log
}

# Facter needs hocon, and rspec-puppet takes a gem off the load path if an example has activated it.
theirs=$(passing_cpu 1 rspec -r hocon spec/classes) && ours=$(passing_cpu 5 bunraku test spec/classes) || exit
awk -v theirs="$theirs" -v ours="$ours" 'BEGIN {
  printf "specs   rspec %.1f s of CPU   bunraku %.2f s   %.1f times, goal 15\n", theirs, ours, theirs / ours
  exit theirs / ours < 15
}'
