# frozen_string_literal: true

# Init scripts, for modules to build on.
Puppet::Type.type(:service).provide(:init, parent: :base) do
  def self.defpath
    '/etc/init.d'
  end

  def paths
    Array(resource[:path] || self.class.defpath).flat_map { |folders| folders.split(':') }
  end

  def initscript
    @initscript ||= search(resource[:name])
  end

  def startcmd
    [initscript, :start]
  end

  def stopcmd
    [initscript, :stop]
  end

  def restartcmd
    ([initscript, :restart] if resource[:hasrestart] == :true)
  end

  def statuscmd
    ([initscript, :status] if resource[:hasstatus] == :true)
  end

  def search(name)
    candidates = ['', '.sh'].product(paths).map { |ending, folder| File.join(folder, "#{name}#{ending}") }
    candidates.find { |script| File.exist?(script) } or raise Puppet::Error, "there is no init script for #{name}"
  end
end
