# frozen_string_literal: true

# Red Hat's init scripts, for modules to build on.
Puppet::Type.type(:service).provide(:redhat, parent: :init, source: :init) do
  commands chkconfig: '/sbin/chkconfig', service: '/sbin/service'

  %w[start stop].each { |verb| define_method(:"#{verb}cmd") { [command(:service), resource[:name], verb] } }

  %w[status restart].each do |verb|
    define_method(:"#{verb}cmd") { [command(:service), resource[:name], verb] if resource[:"has#{verb}"] == :true }
  end

  # SUSE's chkconfig answers in words, and the others by their status.
  def enabled?
    answer = chkconfig(resource[:name])
    Facter.value('os.family') != 'Suse' || answer.match?(/\s(on|B)$/) ? :true : :false
  rescue Puppet::ExecutionFailure
    :false
  end

  def enable
    chkconfig('--add', resource[:name])
    chkconfig(resource[:name], :on)
  end

  def disable
    chkconfig('--level', '0123456', resource[:name], :off)
  end
end
