# frozen_string_literal: true

# Init scripts, for modules to build on.
Puppet::Type.type(:service).provide(:init, parent: :base) do
  def self.defpath
    '/etc/init.d'
  end

  # Scripts in its folders that are no services.
  def self.excludes
    %w[functions functions.sh reboot reboot.sh shutdown.sh halt killall single boot rcS]
  end

  def self.instances
    get_services(defpath)
  end

  def self.get_services(folders, exclude = excludes)
    Array(folders).flat_map do |folder|
      names = (Dir.glob('*', base: folder) - exclude).select { |name| which(File.join(folder, name)) }
      names.map { |name| new(name: name, path: folder, hasstatus: true) }
    end
  end

  def paths
    resource[:path].select { |folder| File.directory?(folder) }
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
