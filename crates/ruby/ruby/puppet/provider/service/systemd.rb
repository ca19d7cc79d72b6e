# frozen_string_literal: true

require 'puppet/provider/debian_script'

# systemd's units, for modules to build on.
Puppet::Type.type(:service).provide(:systemd, parent: :base) do
  include Puppet::Provider::DebianScript

  commands systemctl: 'systemctl'

  def self.instances
    units = systemctl('list-unit-files', '--type', 'service', '--full', '--all', '--no-pager')
    units.scan(/^(\S+)\s+(?:disabled|enabled|masked|indirect|bad|static)\b/).map { |(unit)| new(name: unit) }
  end

  { stop: 'stop', restart: 'restart', status: 'is-active' }.each do |action, verb|
    define_method(:"#{action}cmd") { [command(:systemctl), verb, '--', resource[:name]] }
  end

  def startcmd
    unmask
    [command(:systemctl), 'start', '--', resource[:name]]
  end

  def start
    daemon_reload?
    super
  end

  def restart
    daemon_reload?
    super
  end

  # Despite its name, it reloads systemd if that is due.
  def daemon_reload?
    is_due = ask_systemctl('show', '--property=NeedDaemonReload').include?('=yes')
    execute([command(:systemctl), 'daemon-reload'], failonfail: false) if is_due
  end

  def exist?
    ask_systemctl('cat').exitstatus.zero?
  end

  def cached_enabled?
    @cached_enabled ||= ask_systemctl('is-enabled').then do |answer|
      { output: answer.chomp, exitcode: answer.exitstatus }
    end
  end

  def enabled?
    state, status = cached_enabled?.values_at(:output, :exitcode)
    return :mask if state == 'masked' && resource[:enable] == :mask
    return debian_enabled? if state.empty? && !status.zero? && Facter.value('os.family') == 'Debian'

    status.zero? && state != 'indirect' ? :true : :false
  end

  # Static and indirect units can be neither enabled nor disabled.
  def enabled_insync?(current)
    state = cached_enabled?[:output]
    state == 'indirect' || (state == 'static' && resource[:enable] != :mask) || current == resource[:enable]
  end

  def systemctl_change_enable(verb)
    @cached_enabled = nil
    systemctl(verb, '--', resource[:name])
  end

  %i[disable unmask].each { |verb| define_method(verb) { systemctl_change_enable(verb) } }

  def enable
    unmask
    systemctl_change_enable(:enable)
  end

  def mask
    disable if exist?
    systemctl_change_enable(:mask)
  end

  private

  def ask_systemctl(*words)
    execute([command(:systemctl), *words, '--', resource[:name]], failonfail: false)
  end
end
