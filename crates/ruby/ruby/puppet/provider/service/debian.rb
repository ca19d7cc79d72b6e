# frozen_string_literal: true

require 'puppet/provider/debian_script'

# Debian's init scripts, for modules to build on.
Puppet::Type.type(:service).provide(:debian, parent: :init) do
  include Puppet::Provider::DebianScript

  commands update_rc: '/usr/sbin/update-rc.d', invoke_rc: '/usr/sbin/invoke-rc.d', service: '/usr/sbin/service'

  def statuscmd
    [command(:service), resource[:name], 'status'] if resource[:hasstatus] == :true
  end

  def enabled?
    debian_enabled?
  end

  def enable
    update_rc('-f', resource[:name], 'remove')
    update_rc(resource[:name], 'defaults')
  end

  def disable
    update_rc(resource[:name], 'disable')
  end
end
