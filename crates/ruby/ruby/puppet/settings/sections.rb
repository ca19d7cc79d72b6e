# frozen_string_literal: true

module Puppet
  class Settings
    # The groups in which Puppet defines its settings. All others are in `main`.
    SECTIONS = {
      agent: %i[
        agent_catalog_run_lockfile agent_disabled_lockfile allow_pson_serialization ca_port ca_server classfile
        client_datadir clientbucketdir clientyamldir default_schedules deviceconfdir fact_name_length_soft_limit
        fact_value_length_soft_limit graph graphdir http_extra_headers ignoremissingtypes ignoreschedules
        include_legacy_facts lastrunfile lastrunreport maxwaitforcert maxwaitforlock node_name_fact node_name_value noop
        number_of_facts_soft_limit payload_soft_limit preferred_serialization_format publicdir puppetdlog report
        report_include_system_store report_port report_server resourcefile resubmit_facts runinterval runtimeout server
        server_list splay splaylimit srv_domain statefile statettl top_level_facts_soft_limit transactionstorefile
        use_cached_catalog use_srv_records usecacheonfailure waitforcert waitforlock write_catalog_summary
      ],
      application: %i[config config_file_name pidfile sourceaddress],
      ca: %i[
        allow_duplicate_certs autosign ca_name ca_refresh_interval ca_ttl cacert cacrl cadir cakey capub cert_inventory
        crl_refresh_interval csrdir hostcert_renewal_interval keylength serial signeddir
      ],
      device: %i[deviceconfig devicedir],
      environment: %i[config_version manifest modulepath],
      ldap: %i[
        ldapattrs ldapbase ldapclassattrs ldapparentattr ldappassword ldapport ldapserver ldapssl ldapstackedattrs
        ldapstring ldaptls ldapuser
      ],
      module_tool: %i[forge_authorization module_groups module_repository module_working_dir],
      parser: %i[max_deprecations max_errors max_warnings strict_variables tasks],
      puppetdoc: %i[document_all],
      server: %i[
        basemodulepath bucketdir code default_manifest disable_per_environment_manifest exclude_unchanged_resources
        fileserverconfig group masterport reportdir reports reporturl server_datadir serverport ssl_client_header
        ssl_client_verify_header storeconfigs storeconfigs_backend trusted_oid_mapping_file user vendormoduledir yamldir
      ],
      transaction: %i[evaltrace preprocess_deferred skip_tags summarize tags]
    }.freeze
  end
end
