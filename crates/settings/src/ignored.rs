//! The settings that Puppet has and that do nothing here, in the order of the alphabet. They keep
//! their place in `$settings`, and a value other than the default brings a warning.

use crate::key::settings;
use crate::kind::*;
use crate::{Key, Setting};

settings! {
    ALLOW_PSON_SERIALIZATION: Switch = "false";
    ALWAYS_RETRY_PLUGINS: Switch = "true";
    AUTOFLUSH: Switch = "true";
    BINDER_CONFIG: File = "";
    CATALOG_TERMINUS: Text = "compiler";
    CLIENTYAMLDIR: File = "$vardir/client_yaml";
    DEFAULT_FILE_TERMINUS: Text = "rest";
    DEVICECONFDIR: File = "$confdir/devices";
    DEVICECONFIG: File = "$confdir/device.conf";
    DEVICEDIR: File = "$vardir/devices";
    DISABLE_I18N: Switch = "true";
    DOCUMENT_ALL: Switch = "false";
    FACTS_TERMINUS: Text = "facter";
    FILETIMEOUT: Time = "15s";
    FREEZE_MAIN: Switch = "false";
    IGNOREMISSINGTYPES: Switch = "false";
    LDAPATTRS: Text = "all";
    LDAPBASE: Text = "";
    LDAPCLASSATTRS: Text = "puppetclass";
    LDAPPARENTATTR: Text = "parentnode";
    LDAPPASSWORD: Text = "";
    LDAPPORT: Number = "389";
    LDAPSERVER: Text = "ldap";
    LDAPSSL: Switch = "false";
    LDAPSTACKEDATTRS: Text = "puppetvar";
    LDAPSTRING: Text = "(&(objectclass=puppetClient)(cn=%s))";
    LDAPTLS: Switch = "false";
    LDAPUSER: Text = "";
    LOCALEDEST: File = "$vardir/locales";
    LOCALESOURCE: Text = "puppet:///locales";
    LOCATION_TRUSTED: Switch = "false";
    MAX_DEPRECATIONS: Number = "10";
    MAX_ERRORS: Number = "10";
    MAX_WARNINGS: Number = "10";
    MAXIMUM_UID: Number = "4294967290";
    MERGE_DEPENDENCY_WARNINGS: Switch = "false";
    MKUSERS: Switch = "false";
    MODULE_WORKING_DIR: Text = "$vardir/puppet-module";
    NODE_CACHE_TERMINUS: OptionalText = "";
    PASSFILE: File = "$privatedir/password";
    PLUGINSYNC: Switch = "true";
    PREFERRED_SERIALIZATION_FORMAT: Text = "json";
    PREVIEW_OUTPUTDIR: File = "$vardir/preview";
    PRIVATEDIR: File = "$ssldir/private";
    PUPPET_TRACE: Switch = "false";
    PUPPETDLOG: File = "$logdir/puppetd.log";
    REPORT_INCLUDE_SYSTEM_STORE: Switch = "false";
    RICH_DATA: Switch = "true";
    SETTINGS_CATALOG: Switch = "true";
    SSL_CLIENT_HEADER: Text = "HTTP_X_CLIENT_DN";
    SSL_CLIENT_VERIFY_HEADER: Text = "HTTP_X_CLIENT_VERIFY";
    TRACE: Switch = "false";
}
