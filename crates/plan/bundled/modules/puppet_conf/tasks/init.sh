#!/bin/sh
# Reads or changes a setting, with the `config` of Puppet or Bunraku.
# shellcheck disable=SC2154 # The parameters are in the environment.
# shellcheck source=crates/plan/bundled/modules/bunraku_tasks/files/common.sh
. "$PT__installdir/bunraku_tasks/files/common.sh"

error_kind=puppet_error
section=${PT_section:-null}
[ "$section" != null ] || section=main
check_name "$PT_setting"
find_puppet 'The task puppet_conf'

tell() { succeed status "$1" setting "$PT_setting" section "$section"; }

if [ "$PT_action" = set ] && [ "${PT_value:-null}" = null ]; then fail "'set' needs a value"; fi
if [ "$PT_action" = get ]; then
  must "$puppet" config print --section "$section" "$PT_setting"
  # Once more, without the warnings.
  tell "$("$puppet" config print --section "$section" "$PT_setting" 2>/dev/null)"
fi
if is_noop; then tell "would $PT_action"; fi
if [ "$PT_action" = delete ]; then
  must "$puppet" config delete --section "$section" "$PT_setting"
  tell "$printed"
fi
must "$puppet" config set --section "$section" "$PT_setting" "$PT_value"
tell "$PT_value"
