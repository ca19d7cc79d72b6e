# frozen_string_literal: true

# The root of the providers for `service`, for modules to build on.
Puppet::Type.type(:service).provide(:service) do
  def self.instances
    []
  end

  def restartcmd
    nil
  end

  def restart
    return service_command(:restart) if resource[:restart] || restartcmd

    stop
    start
  end

  def service_execute(type, command, fails = true, squelch = false, combine = true)
    execute(command, failonfail: fails, override_locale: false, squelch: squelch, combine: combine)
  rescue Puppet::ExecutionFailure => e
    raise Puppet::Error, "cannot #{type} #{resource.ref}: #{e.message}"
  end

  # The manifest's own command for an action, or else the provider's.
  def service_command(type, fails = true)
    command = resource[type] || send(:"#{type}cmd")
    service_execute(type, [command].flatten, fails)
  end

  # Older providers call these two.
  alias_method :texecute, :service_execute

  def ucommand(type, fails = true)
    texecute(type, [resource[type] || send(:"#{type}cmd")].flatten, fails)
  end
end
