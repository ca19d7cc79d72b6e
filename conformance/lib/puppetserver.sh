# Starts the real Puppet Server and PuppetDB, for server.sh.
# shellcheck disable=SC2034,SC2153 # server.sh sets SERVER_DIR and reads SERVER_PID.

_server_stores_configs() { grep -Eq '^storeconfigs *= *true' "$SERVER_DIR"/etc/puppet.conf; }

# A quick start matters more here than a quick thousandth catalog.
_java() {
  exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -XX:+UnlockDiagnosticVMOptions \
    -XX:-BytecodeVerificationRemote -Xms256m -Xmx768m -Dclojure.spec.skip-macros=true "$@"
}

_java_logging() {
  cat >"$SERVER_DIR"/logback.xml <<-END
	<configuration>
	  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
	    <encoder><pattern>server: %p %m%n%ex{2}</pattern></encoder>
	  </appender>
	  <root level="warn"><appender-ref ref="out"/></root>
	</configuration>
	END
}

_puppetserver_start() {
  local conf=$SERVER_DIR/puppetserver
  mkdir -p "$conf"
  _java_logging
  cp /etc/puppet/puppetserver/conf.d/{auth,ca,web-routes}.conf "$conf"/
  # A case's own files, which Bunraku reads where they are.
  [[ ! -d $SERVER_DIR/etc/puppetserver/conf.d ]] || cp "$SERVER_DIR"/etc/puppetserver/conf.d/* "$conf"/
  cat /etc/puppet/puppetserver/services.d/*.cfg | grep -Ev 'analytics|metrics-webservice' >"$SERVER_DIR"/services.cfg
  cat >"$conf"/lab.conf <<-END
	global.logging-config: $SERVER_DIR/logback.xml
	product.check-for-updates: false
	dropsonde.enabled: false
	profiler.enabled: false
	metrics.server-id: lab
	webserver: { ssl-host: 127.0.0.1, ssl-port: 8140 }
	jruby-puppet: {
	  ruby-load-path: [/usr/lib/puppetserver/ruby/vendor_ruby]
	  gem-home: /var/lib/puppetserver/jruby-gems
	  gem-path: [/var/lib/puppetserver/jruby-gems, /usr/lib/puppetserver/vendored-jruby-gems]
	  server-conf-dir: $SERVER_DIR/etc, server-code-dir: /case/code, server-var-dir: $SERVER_DIR/var
	  server-run-dir: $SERVER_DIR/run, server-log-dir: $SERVER_DIR/log
	  max-active-instances: 1, compile-mode: off
	}
	END
  # No two files may give one setting.
  grep -qs client-auth "$SERVER_DIR"/etc/puppetserver/conf.d/* || echo 'webserver.client-auth: want' >>"$conf"/lab.conf
  if _server_stores_configs; then
    echo 'storeconfigs_backend = puppetdb' >>"$SERVER_DIR"/etc/puppet.conf
    printf '[main]\nserver_urls = https://puppet:8081\n' >"$SERVER_DIR"/etc/puppetdb.conf
    printf 'server:\n  facts:\n    terminus: puppetdb\n    cache: json\n' >"$SERVER_DIR"/etc/routes.yaml
    # With the certificates made first, both can start at once.
    [[ -e $SERVER_DIR/ca/ca_crt.pem ]] || server_ca setup >&2
    _puppetdb_start
  fi
  _java -Djruby.lib=/usr/share/jruby/lib -jar /usr/share/puppetserver/puppetserver.jar \
    --config "$conf" --bootstrap-config "$SERVER_DIR"/services.cfg >&2 </dev/null &
  SERVER_PID=$!
}

_puppetdb_status() { curl -s -m 20 http://127.0.0.1:8080/status/v1/services/puppetdb-status; }

_puppetdb_start() {
  [[ -n ${PUPPETDB_PID:-} ]] && return
  local bin data=/srv/postgres
  bin=$(echo /usr/lib/postgresql/*/bin)
  install -d -o postgres -m 700 $data
  runuser -u postgres -- sh -ec "cd /; [ -e $data/PG_VERSION ] || $bin/initdb -A trust -E UTF8 --no-sync $data
    $bin/pg_ctl -D $data -w -t 300 -l $data/log -o '-c fsync=off -c jit=off -h 127.0.0.1 -k /tmp' start
    $bin/psql -h /tmp -c 'create extension if not exists pg_trgm'" >&2
  mkdir -p "$SERVER_DIR"/puppetdb
  cat >"$SERVER_DIR"/puppetdb.conf <<-END
	global: { vardir: $SERVER_DIR/puppetdb, logging-config: $SERVER_DIR/logback.xml }
	puppetdb.disable-update-checking: "true"
	database: { subname: "//127.0.0.1:5432/postgres", username: postgres, password: unused, gc-interval: 0 }
	jetty: {
	  host: 127.0.0.1, port: 8080, ssl-host: 127.0.0.1, ssl-port: 8081, ssl-ca-cert: $SERVER_DIR/ca/ca_crt.pem
	  ssl-cert: $SERVER_DIR/ssl/certs/puppet.pem, ssl-key: $SERVER_DIR/ssl/private_keys/puppet.pem
	}
	include file("/etc/puppetdb/conf.d/auth.conf")
	END
  _java -cp /usr/share/puppetdb/puppetdb.jar clojure.main -m puppetlabs.puppetdb.core services \
    --config "$SERVER_DIR"/puppetdb.conf --bootstrap-config /etc/puppetdb/bootstrap.cfg >&2 </dev/null &
  PUPPETDB_PID=$!
}

_puppetdb_wait() {
  until [[ $(_puppetdb_status | jq -r .state) == running ]]; do
    kill -0 "$PUPPETDB_PID" 2>/dev/null || give_up "PuppetDB did not start"
    sleep 1
  done
}
