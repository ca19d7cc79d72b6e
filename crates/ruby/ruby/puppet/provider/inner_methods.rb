# frozen_string_literal: true

module Puppet
  class Provider
    # The methods of Puppet's own providers. Those of the class begin with a dot.
    # `conformance/record interfaces` writes this file.
    INNER_METHODS = {
      'cron/crontab' => %w[
        command command= create crontab destroy ensure ensure= environment environment= exists? flush hour hour=
        initialize mark_target_modified minute minute= month month= monthday monthday= name name= prefetch property_hash
        property_hash= provider provider= record_type special special= target target= user user= weekday weekday=
        .backup_target .clean .clear .crontab .crontab_dir .default_mode .default_target .default_target=
        .drop_native_header .enumerate_crontabs .filetype .filetype= .flush .flush_target .header .initvars .instances
        .match .match_providers_with_resources .mk_resource_methods .modified .native_header_regex .prefetch
        .prefetch_all_targets .prefetch_hook .prefetch_target .raise_prefetch_errors .raise_prefetch_errors= .record?
        .resource_for_record .resource_type= .retrieve .skip_record? .target .target= .target_object .target_records
        .targets .to_file
      ],
      'exec/posix' => %w[
        checkexe environment extractexe run validatecmd
      ],
      'exec/shell' => %w[
        checkexe environment extractexe run validatecmd
      ],
      'group/groupadd' => %w[
        add addcmd attributes attributes= autogen check_allow_dup comments_insync? create delete deletecmd ensure
        exists? findgroup flag get getinfo gid gid= groups has_sensitive_data? info2hash initialize localadd localdelete
        localgid localmodify members members= members_insync? members_to_s modify modifycmd munge posixmethod
        purge_members purgemember set unmunge validate_members .add .autogen_default .autogen_defaults .autogen_id
        .delete .initvars .instances .localadd .localdelete .localmodify .modify .op .option .options .purgemember
        .resource_type= .section .validate .verify
      ],
      'host/parsed' => %w[
        comment comment= create destroy ensure ensure= exists? flush host_aliases host_aliases= initialize ip ip=
        mark_target_modified name name= prefetch property_hash property_hash= provider provider= record_type target
        target= .backup_target .clean .clear .default_mode .default_target .default_target= .drop_native_header
        .filetype .filetype= .flush .flush_target .header .initvars .instances .match_providers_with_resources
        .mk_resource_methods .modified .native_header_regex .prefetch .prefetch_all_targets .prefetch_target
        .raise_prefetch_errors .raise_prefetch_errors= .record? .resource_for_record .resource_type= .retrieve
        .skip_record? .target .target= .target_object .target_records .targets .to_file
      ],
      'mount/parsed' => %w[
        atboot atboot= blockdevice blockdevice= create destroy device device= dump dump= ensure ensure= exists? flush
        fstype fstype= initialize mark_target_modified mountcmd name name= options options= pass pass= prefetch
        property_hash property_hash= provider provider= record_type remounts remounts= target target= umount
        .backup_target .clean .clear .default_mode .default_target .default_target= .drop_native_header .filetype
        .filetype= .flush .flush_target .header .initvars .instances .match_providers_with_resources
        .mk_resource_methods .modified .mountcmd .mountinstances .native_header_regex .prefetch .prefetch_all_targets
        .prefetch_hook .prefetch_target .raise_prefetch_errors .raise_prefetch_errors= .record? .resource_for_record
        .resource_type= .retrieve .skip_record? .target .target= .target_object .target_records .targets .to_file
        .umount
      ],
      'package/apt' => %w[
        aptcache aptget aptmark best_version checkforcdrom dpkg dpkg_deb dpkgquery flush hold initialize install
        install_options insync? join_options latest mark mark= preseed properties purge query run_preseed source unhold
        uninstall update validate_source .aptcache .aptget .aptmark .defaultto_allow_virtual .dpkg .dpkg_deb .dpkgquery
        .dpkgquery_piped .instances .parse_line .prefetch .preseed
      ],
      'package/dnf' => %w[
        available_versions best_version cmd disableexcludes disablerepo enablerepo flush install install_options insync?
        join_options latest properties purge query rpm scan_options uninstall uninstall_options update validate_source
        .check_updates .clear .cmd .current_version .error_level .instances .latest_package_version .nevra_to_hash
        .nevra_to_multiversion_hash .nodigest .nosignature .parse_updates .prefetch .rpm .update_command .update_to_hash
      ],
      'package/dnfmodule' => %w[
        available_versions best_version cmd disable disableexcludes disablerepo dnf enable enablerepo flavor flavor=
        flush install install_options insync? join_options latest properties purge query reset rpm scan_options
        uninstall uninstall_options update validate_source .check_updates .clear .cmd .current_version .dnf .error_level
        .instances .latest_package_version .nevra_to_hash .nevra_to_multiversion_hash .nodigest .nosignature
        .parse_updates .prefetch .rpm .update_command .update_to_hash
      ],
      'package/dpkg' => %w[
        dpkg dpkg_deb dpkgquery flush hold install join_options latest properties purge query unhold uninstall update
        validate_source .defaultto_allow_virtual .dpkg .dpkg_deb .dpkgquery .dpkgquery_piped .instances .parse_line
        .prefetch
      ],
      'package/gem' => %w[
        flush gemcmd install install_options insync? join_options latest properties query resource_or_provider_command
        rubygem_version to_s uninstall uninstall_options update validate_source .execute_gem_command .gemcmd .gemlist
        .gemsplit .instances .prefetch .provider_command .specificity .validate_command .windows_path_without_puppet_bin
      ],
      'package/pacman' => %w[
        flush install install_from_file install_from_repo install_options join_options latest pacman properties purge
        query remove_package uninstall uninstall_options update validate_source .get_installed_groups
        .get_installed_packages .group? .instances .pacman .prefetch .to_resource_hash .yaourt?
      ],
      'package/pip' => %w[
        available_versions available_versions_with_new_pip available_versions_with_old_pip best_version flush
        get_install_command_options install install_options insync? join_options latest list_extra_flags properties
        query resource_or_provider_command to_s uninstall update validate_source .cmd .compare_pip_versions .instances
        .parse .pip_version .prefetch .provider_command .quote .specificity .validate_command
      ],
      'package/pip2' => %w[
        available_versions available_versions_with_new_pip available_versions_with_old_pip best_version flush
        get_install_command_options install install_options insync? join_options latest list_extra_flags properties
        query resource_or_provider_command to_s uninstall update validate_source .cmd .compare_pip_versions .instances
        .parse .pip_version .prefetch .provider_command .quote .specificity .validate_command
      ],
      'package/pip3' => %w[
        available_versions available_versions_with_new_pip available_versions_with_old_pip best_version flush
        get_install_command_options install install_options insync? join_options latest list_extra_flags properties
        query resource_or_provider_command to_s uninstall update validate_source .cmd .compare_pip_versions .instances
        .parse .pip_version .prefetch .provider_command .quote .specificity .validate_command
      ],
      'package/puppet_gem' => %w[
        flush gemcmd install install_options insync? join_options latest properties query resource_or_provider_command
        rubygem_version to_s uninstall uninstall_options update validate_source .execute_gem_command .gemcmd .gemlist
        .gemsplit .instances .prefetch .provider_command .specificity .validate_command .windows_path_without_puppet_bin
      ],
      'package/rpm' => %w[
        flush install install_options insync? join_options latest properties query rpm uninstall uninstall_options
        update validate_source .current_version .instances .nevra_to_hash .nevra_to_multiversion_hash .nodigest
        .nosignature .prefetch .rpm
      ],
      'package/yum' => %w[
        available_versions best_version cmd disableexcludes disablerepo enablerepo flush install install_options insync?
        join_options latest properties purge query rpm scan_options uninstall uninstall_options update validate_source
        .check_updates .clear .cmd .current_version .error_level .instances .latest_package_version .nevra_to_hash
        .nevra_to_multiversion_hash .nodigest .nosignature .parse_updates .prefetch .rpm .update_command .update_to_hash
      ],
      'package/zypper' => %w[
        best_version flush install install_options insync? join_options latest properties query rpm uninstall
        uninstall_options update validate_source zypper zypper_version .current_version .instances
        .latest_package_version .list_updates .nevra_to_hash .nevra_to_multiversion_hash .nodigest .nosignature
        .prefetch .reset! .rpm .zypper
      ],
      'selboolean/getsetsebool' => %w[
        execoutput getsebool setsebool value value= .getsebool .setsebool
      ],
      'selmodule/semodule' => %w[
        create destroy execoutput exists? selmod_name_to_filename selmod_readnext selmodules_loaded selmodversion_file
        selmodversion_loaded semodule syncversion syncversion= .loaded_modules .loaded_modules= .prefetch
        .selmodules_loaded .semodule
      ],
      'service/base' => %w[
        getpid getps kill restart restartcmd service_command service_execute start startcmd status statuscmd stop
        stopcmd texecute ucommand .instances .kill
      ],
      'service/debian' => %w[
        disable enable enabled? get_start_link_count getpid getps hasstatus= initscript invoke_rc kill paths restart
        restartcmd search service service_command service_execute start startcmd status statuscmd stop stopcmd texecute
        ucommand update_rc .defpath .excludes .get_services .instances .invoke_rc .is_init? .kill .service .update_rc
      ],
      'service/init' => %w[
        getpid getps hasstatus= initscript kill paths restart restartcmd search service_command service_execute start
        startcmd status statuscmd stop stopcmd texecute ucommand .defpath .excludes .get_services .instances .is_init?
        .kill
      ],
      'service/openrc' => %w[
        disable enable enabled? getpid getps kill rcservice rcstatus rcupdate restart restartcmd service_command
        service_execute start startcmd status statuscmd stop stopcmd texecute ucommand .instances .kill .rcservice
        .rcstatus .rcupdate
      ],
      'service/redhat' => %w[
        chkconfig disable enable enabled? getpid getps hasstatus= initscript kill paths restart restartcmd search
        service service_command service_execute start startcmd status statuscmd stop stopcmd texecute ucommand
        .chkconfig .defpath .excludes .get_services .instances .is_init? .kill .service
      ],
      'service/service' => %w[
        restart restartcmd service_command service_execute texecute ucommand .instances
      ],
      'service/systemd' => %w[
        cached_enabled? daemon_reload? debian_enabled? disable enable enabled? enabled_insync? exist?
        get_start_link_count getpid getps kill mask prepare_error_message restart restartcmd service_command
        service_execute start startcmd status statuscmd stop stopcmd systemctl systemctl_change_enable texecute ucommand
        unmask .instances .kill .systemctl
      ],
      'ssh_authorized_key/parsed' => %w[
        create destroy dir_perm drop_privileges drop_privileges= ensure ensure= exists? file_perm flush group_writable?
        group_writable_perm initialize key key= mark_target_modified name name= options options= prefetch property_hash
        property_hash= provider provider= record_type target target= trusted_path type type= user user= .backup_target
        .clean .clear .default_mode .default_target .default_target= .drop_native_header .filetype .filetype= .flush
        .flush_target .header .initvars .instances .match_providers_with_resources .mk_resource_methods .modified
        .native_header_regex .parse_options .prefetch .prefetch_all_targets .prefetch_hook .prefetch_target
        .raise_prefetch_errors .raise_prefetch_errors= .record? .resource_for_record .resource_type= .retrieve
        .skip_record? .target .target= .target_object .target_records .targets .to_file
      ],
      'sshkey/parsed' => %w[
        create destroy ensure ensure= exists? flush host_aliases host_aliases= initialize key key= mark_target_modified
        name name= prefetch property_hash property_hash= provider provider= record_type target target= title type type=
        .backup_target .clean .clear .default_mode .default_target .default_target= .drop_native_header .filetype
        .filetype= .flush .flush_target .header .initvars .instances .match_providers_with_resources
        .mk_resource_methods .modified .native_header_regex .prefetch .prefetch_all_targets .prefetch_target
        .raise_prefetch_errors .raise_prefetch_errors= .record? .resource_for_record .resource_type= .retrieve
        .skip_record? .target .target= .target_object .target_records .targets .to_file
      ],
      'user/useradd' => %w[
        add add_properties addcmd attributes attributes= auths auths= autogen check_allow_dup check_manage_home
        check_system_users check_valid_shell chpasswd comment comment= comments_insync? create delete deletecmd ensure
        exists? expiry expiry= finduser flag get get_value_for_property getinfo gid gid= groups groups= groups?
        has_sensitive_data? home home= info2hash initialize iterations iterations= keys keys= local_username localadd
        localcomment localdelete localgid localgroups localhome localmodify localpassword localshell localuid loginclass
        loginclass= modify modifycmd munge passcmd password password= password_max_age password_max_age=
        password_min_age password_min_age= password_warn_days password_warn_days= posixmethod profiles profiles= project
        project= property_manages_password_age? roles roles= salt salt= set shell shell= uid uid= unmunge .add
        .autogen_default .autogen_defaults .autogen_id .chpasswd .delete .initvars .instances .localadd .localdelete
        .localmodify .localpassword .modify .op .option .options .password .resource_type= .section .validate .verify
      ],
      'yumrepo/inifile' => %w[
        assumeyes assumeyes= bandwidth bandwidth= baseurl baseurl= cost cost= create current_section
        deltarpm_metadata_percentage deltarpm_metadata_percentage= deltarpm_percentage deltarpm_percentage= descr descr=
        destroy enabled enabled= enablegroups enablegroups= exclude exclude= exists? failovermethod failovermethod=
        flush get_property gpgcakey gpgcakey= gpgcheck gpgcheck= gpgkey gpgkey= http_caching http_caching= include
        include= includepkgs includepkgs= keepalive keepalive= metadata_expire metadata_expire= metalink metalink=
        minrate minrate= mirrorlist mirrorlist= mirrorlist_expire mirrorlist_expire= module_hotfixes module_hotfixes=
        password password= payload_gpgcheck payload_gpgcheck= priority priority= protect protect= proxy proxy=
        proxy_password proxy_password= proxy_username proxy_username= repo_gpgcheck repo_gpgcheck= retries retries=
        s3_enabled s3_enabled= section set_property skip_if_unavailable skip_if_unavailable= sslcacert sslcacert=
        sslclientcert sslclientcert= sslclientkey sslclientkey= sslverify sslverify= target target= throttle throttle=
        timeout timeout= username username= .clear .find_conf_value .instances .prefetch .repo_path .repofiles .reposdir
        .section .store .valid_property? .virtual_inifile
      ]
    }.freeze
  end
end
