# frozen_string_literal: true

# systemd's units, for modules to build on.
Puppet::Type.type(:service).provide(:systemd, parent: :base) do
  commands systemctl: 'systemctl'

  { start: 'start', stop: 'stop', restart: 'restart', status: 'is-active' }.each do |action, verb|
    define_method(:"#{action}cmd") { [command(:systemctl), verb, '--', resource[:name]] }
  end

  %i[disable mask unmask].each { |verb| define_method(verb) { systemctl(verb, '--', resource[:name]) } }

  def enable
    unmask
    systemctl(:enable, '--', resource[:name])
  end

  def start
    daemon_reload?
    super
  end

  def restart
    daemon_reload?
    super
  end

  def enabled?
    answer = execute([command(:systemctl), 'is-enabled', '--', resource[:name]], failonfail: false)
    return :mask if answer.strip == 'masked' && resource[:enable] == :mask

    answer.exitstatus.zero?.to_s.to_sym
  end

  # Despite its name, it reloads systemd if that is due.
  def daemon_reload?
    answer = systemctl(:show, '--property=NeedDaemonReload', '--', resource[:name])
    systemctl('daemon-reload') if answer.include?('=yes')
    true
  end
end
