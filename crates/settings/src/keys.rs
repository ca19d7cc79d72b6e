//! The settings that Bunraku honours, in the order of the alphabet.
//!
//! Each row is `NAME: Kind = "default"`, and makes a [`Key`] of that name. Its comment is its line
//! in `config --help` and in the manual. An empty default may be computed: see `layout.rs`.

use crate::key::settings;
use crate::kind::*;
use crate::{Key, Setting};

pub use crate::ignored::PASSFILE;

settings! {
    /// For a server: a file that gets a line of JSON for each request
    ACCESS_LOG: OptionalFile = "";
    /// Exists while an agent run is under way
    AGENT_CATALOG_RUN_LOCKFILE: File = "$statedir/agent_catalog_run.lock";
    /// Exists while the agent is disabled
    AGENT_DISABLED_LOCKFILE: File = "$statedir/agent_disabled.lock";
    /// For a server: sign requests for extensions that give rights
    ALLOW_AUTHORIZATION_EXTENSIONS: Switch = "false";
    /// For a server: let nodes renew their certificates
    ALLOW_AUTO_RENEWAL: Switch = "false";
    /// For a server: let a request replace a signed certificate
    ALLOW_DUPLICATE_CERTS: Switch = "false";
    /// For a server: sign requests for more names than their own
    ALLOW_SUBJECT_ALT_NAMES: Switch = "false";
    /// For a server: how long a certificate lasts that its node renews
    AUTO_RENEWAL_CERT_TTL: Time = "60d";
    /// For a server: which requests are signed at once
    AUTOSIGN: Text = "$confdir/autosign.conf";
    /// Modules for all environments
    BASEMODULEPATH: SearchPath = "";
    /// Install adjacent packages with one command where the result is the same
    BATCH_PACKAGES: Switch = "true";
    /// For a server: the address to listen on; * is all
    BINDADDRESS: TextOrNone = "*";
    /// For a server: the file bucket
    BUCKETDIR: File = "$vardir/bucket";
    /// The SHA-256 that the CA bundle must have when it is first fetched
    CA_FINGERPRINT: OptionalText = "";
    /// For a server: the name of a new CA
    CA_NAME: Text = "Puppet CA: $certname";
    /// The CA's port
    CA_PORT: Port = "$serverport";
    /// How often to look for a newer CA bundle; 0 is never
    CA_REFRESH_INTERVAL: Time = "1d";
    /// The CA's host
    CA_SERVER: Text = "$server";
    /// For a server: how long new certificates last
    CA_TTL: Time = "5y";
    /// For a server: the CA's certificates
    CACERT: File = "$cadir/ca_crt.pem";
    /// For a server: the CA's revocation lists
    CACRL: File = "$cadir/ca_crl.pem";
    /// For a server: the CA's files
    CADIR: File = "";
    /// For a server: the CA's private key
    CAKEY: File = "$cadir/ca_key.pem";
    /// For a server: the CA's public key
    CAPUB: File = "$cadir/ca_pub.pem";
    /// With none, the agent caches no catalog
    CATALOG_CACHE_TERMINUS: Choice["json", "none", ""] = "json";
    /// For a server: the list of all signed certificates
    CERT_INVENTORY: File = "$cadir/inventory.txt";
    /// Certificates
    CERTDIR: File = "$ssldir/certs";
    /// Check revocation for the whole chain, the leaf, or not
    CERTIFICATE_REVOCATION: Choice["chain", "true", "leaf", "false"] = "chain";
    /// The name in this node's certificate; by default its FQDN
    CERTNAME: NodeName = "";
    /// The ciphers that a client offers for TLS 1.2, as OpenSSL writes them; empty is all
    CIPHERS: Text = "";
    /// The classes of the last catalog
    CLASSFILE: File = "$statedir/classes.txt";
    /// Holds the cached catalog
    CLIENT_DATADIR: File = "$vardir/client_data";
    /// The local file bucket
    CLIENTBUCKETDIR: File = "$vardir/clientbucket";
    /// Code to use as the main manifest
    CODE: Verbatim = "";
    /// For a server: prints a file of an environment as it was at a code id
    CODE_CONTENT_COMMAND: OptionalFile = "";
    /// For a server: prints an environment's code id, which makes catalogs static
    CODE_ID_COMMAND: OptionalFile = "";
    /// Code and data
    CODEDIR: File = "";
    /// With ansi, true or html, colour the log; unless it is set, only on a terminal
    COLOR: Text = "ansi";
    /// For a server: the megabytes that one compile may take; 0 is any
    COMPILE_MEMORY_LIMIT: Count = "2048";
    /// For a server: how long one compile may take; 0 is for ever
    COMPILE_TIMEOUT: Time = "5m";
    /// Configuration
    CONFDIR: File = "";
    /// The file of settings
    CONFIG: File = "$confdir/${config_file_name}";
    /// Its name
    CONFIG_FILE_NAME: Text = "puppet.conf";
    /// A command that prints the version of the code
    CONFIG_VERSION: Text = "";
    /// Print these settings and stop
    CONFIGPRINT: CommaText = "";
    /// For a server: serve the web console
    CONSOLE: Switch = "true";
    /// For a server: the console's address; * is all, and any but loopback has TLS
    CONSOLE_BINDADDRESS: Text = "127.0.0.1";
    /// For a server: the console's port
    CONSOLE_PORT: Port = "8180";
    /// For a server: holds the secret by which the console knows its proxy
    CONSOLE_PROXY_SECRET_FILE: OptionalFile = "";
    /// For a server: where browsers find the console, if a proxy stands before it
    CONSOLE_URL: OptionalText = "";
    /// For a server: the header in which the console's proxy names the user
    CONSOLE_USER_HEADER: OptionalText = "";
    /// How often to look for newer revocation lists; 0 is never
    CRL_REFRESH_INTERVAL: Time = "1d";
    /// Attributes and extensions for the certificate request
    CSR_ATTRIBUTES: File = "$confdir/csr_attributes.yaml";
    /// For a server: requests that wait
    CSRDIR: File = "$cadir/requests";
    /// The agent goes into the background
    DAEMONIZE: Switch = "true";
    /// With none, Hiera has no global layer
    DATA_BINDING_TERMINUS: Choice["hiera", "none"] = "hiera";
    /// The main manifest of an environment that names none
    DEFAULT_MANIFEST: Text = "./manifests";
    /// Provide the schedules puppet, hourly, daily, weekly, monthly and never
    DEFAULT_SCHEDULES: Switch = "true";
    /// The program that shows the changes to a file; empty shows none
    DIFF: Text = "diff";
    /// Its arguments
    DIFF_ARGS: Text = "-u";
    /// The checksum for file contents
    DIGEST_ALGORITHM: Choice["md5", "sha224", "sha256", "sha384", "sha512"] = "sha256";
    /// Use default_manifest whatever an environment says
    DISABLE_PER_ENVIRONMENT_MANIFEST: Switch = "false";
    /// Kinds of warning to leave out
    DISABLE_WARNINGS: List = "";
    /// More names to ask for in the certificate
    DNS_ALT_NAMES: CommaText = "";
    /// The environment to use or to ask for
    ENVIRONMENT: Text = "production";
    /// Where an environment without a hiera.yaml of version 5 gets its data: hiera, function or none
    ENVIRONMENT_DATA_PROVIDER: OptionalText = "";
    /// For a server: how long an environment's code is kept
    ENVIRONMENT_TIMEOUT: Lifetime = "0";
    /// Where environments are
    ENVIRONMENTPATH: SearchPath = "$codedir/environments";
    /// Log each resource as it is evaluated
    EVALTRACE: Switch = "false";
    /// Leave unchanged resources out of the report
    EXCLUDE_UNCHANGED_RESOURCES: Switch = "true";
    /// The node classifier's command, with node_terminus = exec
    EXTERNAL_NODES: TextOrNone = "none";
    /// Warn of a fact whose name has more bytes; 0 is never
    FACT_NAME_LENGTH_SOFT_LIMIT: Count = "2560";
    /// How long a fact may take before it is given up; 0 is for ever
    FACT_TIMEOUT: Time = "1m";
    /// Warn of a fact whose value has more bytes; 0 is never
    FACT_VALUE_LENGTH_SOFT_LIMIT: Count = "4096";
    /// More folders of custom facts
    FACTPATH: SearchPath = "$vardir/lib/facter:$vardir/facts";
    /// For a server: the facts that its own store leaves out, with ',' between them
    FACTS_BLOCKLIST: Verbatim = "";
    /// For a server: whether those are names, or patterns for whole names
    FACTS_BLOCKLIST_TYPE: Choice["literal", "regex"] = "literal";
    /// For a server: with yaml, facts also go to $yamldir/facts
    FACTS_CACHE: Choice["json", "yaml"] = "json";
    /// For a server: custom mounts
    FILESERVERCONFIG: File = "$confdir/fileserver.conf";
    /// The API key for module_repository, or a whole Authorization header
    FORGE_AUTHORIZATION: OptionalText = "";
    /// Print all settings as a puppet.conf, and stop
    GENCONFIG: Switch = "false";
    /// Not supported: it stops the command with an error
    GENMANIFEST: Switch = "false";
    /// Write the graph of resources as .dot files
    GRAPH: Switch = "false";
    /// Where those go
    GRAPHDIR: File = "$statedir/graphs";
    /// For a server: if it is set, the group of that user
    GROUP: Text = "puppet";
    /// Hiera's global layer
    HIERA_CONFIG: File = "$confdir/hiera.yaml";
    /// This node's certificate
    HOSTCERT: File = "$certdir/$certname.pem";
    /// Renew the certificate when it has less time left; 0 is never
    HOSTCERT_RENEWAL_INTERVAL: Time = "30d";
    /// The revocation lists
    HOSTCRL: File = "$ssldir/crl.pem";
    /// This node's certificate request
    HOSTCSR: File = "$requestdir/$certname.pem";
    /// This node's private key
    HOSTPRIVKEY: File = "$privatekeydir/$certname.pem";
    /// For a server: its public key
    HOSTPUBKEY: File = "$publickeydir/$certname.pem";
    /// How long a connection may take to open
    HTTP_CONNECT_TIMEOUT: Time = "2m";
    /// Log each request and its status
    HTTP_DEBUG: Switch = "false";
    /// More headers for the server, as name:value
    HTTP_EXTRA_HEADERS: List = "";
    /// How long an idle connection is used again
    HTTP_KEEPALIVE_TIMEOUT: Time = "4s";
    /// The proxy, unless the variable http_proxy names one
    HTTP_PROXY_HOST: TextOrNone = "none";
    /// The password for the proxy
    HTTP_PROXY_PASSWORD: TextOrNone = "none";
    /// The proxy's port
    HTTP_PROXY_PORT: Port = "3128";
    /// The user for the proxy
    HTTP_PROXY_USER: TextOrNone = "none";
    /// How long a server may stay silent
    HTTP_READ_TIMEOUT: Time = "10m";
    /// The User-Agent header
    HTTP_USER_AGENT: Text = "Puppet/8.10.0 Bunraku";
    /// Go on when plugins cannot be fetched
    IGNORE_PLUGIN_ERRORS: Switch = "false";
    /// Apply resources whatever their schedules
    IGNORESCHEDULES: Switch = "false";
    /// Provide flat facts such as osfamily
    INCLUDE_LEGACY_FACTS: Switch = "false";
    /// How many resources with no relationship between them are applied at once
    JOBS: Count = "1";
    /// Keep a refresh that was due and did not run for the next run
    KEEP_PENDING_REFRESH: Switch = "true";
    /// The kind of a new private key
    KEY_TYPE: Choice["rsa", "ec"] = "rsa";
    /// The bits of a new RSA key
    KEYLENGTH: Number = "4096";
    /// The summary of the last run
    LASTRUNFILE: File = "$publicdir/last_run_summary.yaml";
    /// The report of the last run
    LASTRUNREPORT: File = "$statedir/last_run_report.yaml";
    /// Plugins from the server
    LIBDIR: File = "$vardir/lib";
    /// For a server: the only cipher suites that it takes, by Java's names or patterns for them
    LISTEN_CIPHERS: List = "";
    /// For a server: whether listen_port needs a client's certificate, wants it, or asks for none
    LISTEN_CLIENT_AUTH: Choice["need", "want", "none"] = "want";
    /// For a server: the port to listen on
    LISTEN_PORT: Port = "$serverport";
    /// For a server: the only versions of TLS that it takes, of TLSv1.2 and TLSv1.3
    LISTEN_PROTOCOLS: List = "";
    /// For a server: without it, only plain_port is open
    LISTEN_WITH_TLS: Switch = "true";
    /// The CA bundle
    LOCALCACERT: File = "$certdir/ca.pem";
    /// The lowest level that is logged
    LOG_LEVEL: Choice["debug", "info", "notice", "warning", "err", "alert", "emerg", "crit"]
        = "notice";
    /// Where the log goes: console, json (on stderr), syslog, or a path, which may end in .json or
    /// .jsonl
    LOGDEST: OptionalCommaText = "";
    /// Logs
    LOGDIR: File = "";
    /// Apply the {owner = …, group = …, mode = …} that follows a path in puppet.conf
    MANAGE_INTERNAL_FILE_PERMISSIONS: Switch = "true";
    /// The main manifest, in place of the environment's
    MANIFEST: File = "";
    /// The old name of serverport
    MASTERPORT: Port = "8140";
    /// For a server: compiles at once; 0 is two for each core, and at least 4
    MAX_COMPILES: Count = "0";
    /// For a server: open connections, past which it answers 503
    MAX_CONNECTIONS: Count = "4096";
    /// For a server: environments in memory, past which the longest unused is dropped
    MAX_ENVIRONMENTS: Count = "10";
    /// For a server: Ruby processes that wait for a compile; 0 is twice max_compiles
    MAX_IDLE_RUBIES: Count = "0";
    /// For a server: requests of one kind that may wait, past which it answers 503
    MAX_QUEUED_REQUESTS: Count = "1024";
    /// For a server: the megabytes of facts, a report or a backup
    MAX_REQUEST_SIZE: Count = "64";
    /// How long to wait for a certificate in all
    MAXWAITFORCERT: Lifetime = "unlimited";
    /// How long to wait for another run in all
    MAXWAITFORLOCK: Lifetime = "1m";
    /// For a server: the certificate names that may read /metrics
    METRICS_ALLOW: List = "";
    /// The groups of modules to ask the Forge for
    MODULE_GROUPS: OptionalText = "";
    /// The Forge that modules are installed from
    MODULE_REPOSITORY: Text = "https://forgeapi.puppet.com";
    /// Modules, in place of the environment's
    MODULEPATH: SearchPath = "";
    /// The command that is running
    NAME: Text = "";
    /// The curve of a new EC key: prime256v1 or secp384r1
    NAMED_CURVE: Text = "prime256v1";
    /// Hosts to reach without the proxy
    NO_PROXY: Text = "localhost, 127.0.0.1";
    /// A fact that gives the node's name
    NODE_NAME_FACT: TextOrNone = "";
    /// The node's name
    NODE_NAME_VALUE: Text = "$certname";
    /// For a server: how long the store keeps a node that is inactive; 0 is for ever
    NODE_PURGE_TTL: Lifetime = "14d";
    /// For a server: a node whose last report is older than this is shown as silent
    NODE_SILENCE: Time = "90m";
    /// With exec, external_nodes classifies nodes
    NODE_TERMINUS: Text = "plain";
    /// For a server: a node that is silent for this long becomes inactive; 0 is never
    NODE_TTL: Lifetime = "7d";
    /// Change nothing, and say what would change
    NOOP: Switch = "false";
    /// Warn of more facts than this; 0 is never
    NUMBER_OF_FACTS_SOFT_LIMIT: Count = "10240";
    /// The agent runs once and stops
    ONETIME: Switch = "false";
    /// Where programs are looked for, instead of the variable PATH
    PATH: TextOrNone = "none";
    /// Warn when the facts have more bytes; 0 is never
    PAYLOAD_SOFT_LIMIT: Count = "16777216";
    /// The process number of the agent's daemon, or of the server
    PIDFILE: File = "$rundir/${run_mode}.pid";
    /// For a server: the address of plain_port; * is all
    PLAIN_BINDADDRESS: TextOrNone = "127.0.0.1";
    /// For a server: if it is set, a port without TLS, for a proxy
    PLAIN_PORT: Port = "8080";
    /// Where the attributes of Ruby's resource types are kept between runs; empty is nowhere
    PLUGIN_CACHE: OptionalFile = "$vardir/plugin_cache";
    /// For a server: more of its environment variables that templates and Ruby plugins see
    PLUGIN_ENVIRONMENT: List = "";
    /// How long a Ruby plugin may run during a compile; 0 is for ever
    PLUGIN_TIMEOUT: Time = "5m";
    /// Where plugins are put
    PLUGINDEST: File = "$libdir";
    /// Where external facts are put
    PLUGINFACTDEST: File = "$vardir/facts.d";
    /// Where external facts come from
    PLUGINFACTSOURCE: Text = "puppet:///pluginfacts";
    /// Names to leave out of plugin sync
    PLUGINSIGNORE: Text = ".svn CVS .git .hg";
    /// Where plugins come from
    PLUGINSOURCE: Text = "puppet:///plugins";
    /// A command to run after each run
    POSTRUN_COMMAND: Text = "";
    /// Resolve Deferred values before the first resource
    PREPROCESS_DEFERRED: Switch = "false";
    /// A command to run before each run
    PRERUN_COMMAND: Text = "";
    /// The niceness of the process, or high, normal, low or idle
    PRIORITY: OptionalText = "";
    /// Private keys
    PRIVATEKEYDIR: File = "$ssldir/private_keys";
    /// Say where the time went
    PROFILE: Switch = "false";
    /// State that all users may read
    PUBLICDIR: File = "";
    /// For a server: public keys
    PUBLICKEYDIR: File = "$ssldir/public_keys";
    /// For a server: the certificate names that may use PuppetDB's API, beside administrators
    PUPPETDB_ALLOW: List = "";
    /// For a server with its own store: answer PuppetDB's API
    PUPPETDB_API: Switch = "true";
    /// For a server: the port of PuppetDB's API
    PUPPETDB_PORT: Port = "8081";
    /// Ruby functions, Hiera backends and 'generate', if identical calls of them may share one
    /// result
    PURE_FUNCTIONS: List = "";
    /// Send or process the report
    REPORT: Switch = "true";
    /// With versioned_environment_dirs, a catalog names its manifests by the link
    REPORT_CONFIGURED_ENVIRONMENTPATH: Switch = "true";
    /// The port that takes reports
    REPORT_PORT: Port = "$serverport";
    /// The host that takes reports
    REPORT_SERVER: Text = "$server";
    /// For a server: how long the store keeps a report; 0 is for ever
    REPORT_TTL: Lifetime = "14d";
    /// Where the processor store keeps reports
    REPORTDIR: File = "$vardir/reports";
    /// Report processors
    REPORTS: CommaText = "none";
    /// Where the processor http sends reports
    REPORTURL: Text = "http://localhost:3000/reports/upload";
    /// Certificate requests
    REQUESTDIR: File = "$ssldir/certificate_requests";
    /// The resources of the last catalog
    RESOURCEFILE: File = "$statedir/resources.txt";
    /// For a server: its rules, unless server_confdir has an auth.conf
    REST_AUTHCONFIG: File = "$confdir/auth.conf";
    /// Send the facts again after a run
    RESUBMIT_FACTS: Switch = "false";
    /// For a server: where facts and classifications come from and go to
    ROUTE_FILE: File = "$confdir/routes.yaml";
    /// The Ruby that runs plugins; by default Puppet's own, or the first on PATH
    RUBY_PATH: OptionalFile = "";
    /// Files that last until the next boot
    RUNDIR: File = "";
    /// The time between the daemon's runs
    RUNINTERVAL: Time = "30m";
    /// How long a run may take; 0 is for ever
    RUNTIMEOUT: Time = "1h";
    /// For a server: the next serial number
    SERIAL: File = "$cadir/serial";
    /// The server's host
    SERVER: Text = "puppet";
    /// For a server: Puppet Server's conf.d, if it is in neither usual place
    SERVER_CONFDIR: OptionalFile = "";
    /// For a server: data about nodes
    SERVER_DATADIR: File = "$vardir/server_data";
    /// Servers to try in order, as host or host:port
    SERVER_LIST: List = "";
    /// The server's port
    SERVERPORT: Port = "$masterport";
    /// Log the changes to file contents
    SHOW_DIFF: Switch = "false";
    /// For a server: signed certificates
    SIGNEDDIR: File = "$cadir/signed";
    /// Do not log which server is asked for the catalog
    SKIP_LOGGING_CATALOG_REQUEST_DESTINATION: Switch = "false";
    /// Leave out the resources with these tags
    SKIP_TAGS: CommaText = "";
    /// The address of this machine that connections come from
    SOURCEADDRESS: OptionalText = "";
    /// Wait a random time before the first run
    SPLAY: Switch = "false";
    /// The longest such wait
    SPLAYLIMIT: Time = "$runinterval";
    /// The domain of the SRV records; by default this node's
    SRV_DOMAIN: Text = "";
    /// Exists during enrolment
    SSL_LOCKFILE: File = "$ssldir/ssl.lock";
    /// More authorities to trust for https: sources
    SSL_TRUST_STORE: OptionalFile = "";
    /// Keys and certificates
    SSLDIR: File = "";
    /// State between runs
    STATEDIR: File = "$vardir/state";
    /// When each resource was last checked and changed
    STATEFILE: File = "$statedir/state.yaml";
    /// How long a resource stays in that file
    STATETTL: Lifetime = "32d";
    /// For a server: put the metadata of files into catalogs
    STATIC_CATALOGS: Switch = "true";
    /// For a server: the store, unless store_url or a puppetdb.conf names another
    STORE_FILE: File = "$server_datadir/store.sqlite3";
    /// For a server: a PostgreSQL database as the store, as postgres://USER:PASSWORD@HOST/NAME
    STORE_URL: Verbatim = "";
    /// Export and collect resources
    STORECONFIGS: Switch = "false";
    /// Only puppetdb, which stands for any store
    STORECONFIGS_BACKEND: Text = "puppetdb";
    /// What becomes of doubtful code
    STRICT: Choice["off", "warning", "error"] = "error";
    /// Refuse a catalog of another environment
    STRICT_ENVIRONMENT_MODE: Switch = "false";
    /// A variable that is not set is an error
    STRICT_VARIABLES: Switch = "true";
    /// Print a summary after the run
    SUMMARIZE: Switch = "false";
    /// The checksums that a static catalog may use
    SUPPORTED_CHECKSUM_TYPES: List = "sha256,sha384,sha512,sha224,md5";
    /// The facility for syslog
    SYSLOGFACILITY: Text = "daemon";
    /// Apply only the resources with these tags
    TAGS: CommaText = "";
    /// Parse plans in place of catalog code
    TASKS: Switch = "false";
    /// Warn of more top-level facts than this; 0 is never
    TOP_LEVEL_FACTS_SOFT_LIMIT: Count = "512";
    /// The values that tell a corrective change from an intended one
    TRANSACTIONSTOREFILE: File = "$statedir/transactionstore.yaml";
    /// A command whose JSON becomes $trusted['external']
    TRUSTED_EXTERNAL_COMMAND: OptionalFile = "";
    /// Names for certificate extensions
    TRUSTED_OID_MAPPING_FILE: File = "$confdir/custom_trusted_oid_mapping.yaml";
    /// Apply the cached catalog without asking for a new one
    USE_CACHED_CATALOG: Switch = "false";
    /// Start in the environment that the server last assigned
    USE_LAST_ENVIRONMENT: Switch = "true";
    /// Find servers through DNS SRV records
    USE_SRV_RECORDS: Switch = "false";
    /// Apply the cached catalog when no new one comes
    USECACHEONFAILURE: Switch = "true";
    /// For a server: if it is set, the user that root becomes, in place of the owner of its folders
    USER: Text = "puppet";
    /// Data that changes
    VARDIR: File = "";
    /// Modules that came with Puppet
    VENDORMODULEDIR: TextOrNone = "";
    /// An environment that is a link has the paths of its target
    VERSIONED_ENVIRONMENT_DIRS: Switch = "false";
    /// The time between requests for a certificate; 0 stops at once
    WAITFORCERT: Time = "2m";
    /// The time between tries when another run is under way; 0 stops at once
    WAITFORLOCK: Time = "0";
    /// Write classfile and resourcefile
    WRITE_CATALOG_SUMMARY: Switch = "true";
    /// For a server: cached facts and nodes
    YAMLDIR: File = "$vardir/yaml";
}
