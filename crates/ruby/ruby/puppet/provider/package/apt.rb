# frozen_string_literal: true

# Debian's packages from repositories, for modules to build on.
Puppet::Type.type(:package).provide(:apt, parent: :dpkg, source: :dpkg) do
  include Puppet::Util::Package

  has_feature :versionable, :install_options, :virtual_packages, :version_ranges
  commands aptget: '/usr/bin/apt-get', aptcache: '/usr/bin/apt-cache', aptmark: '/usr/bin/apt-mark',
           preseed: '/usr/bin/debconf-set-selections'

  ENV.update('DEBIAN_FRONTEND' => 'noninteractive', 'APT_LISTBUGS_FRONTEND' => 'none',
             'APT_LISTCHANGES_FRONTEND' => 'none')

  attr_accessor :mark

  def self.instances
    packages = super
    manual = aptmark('showmanual').split
    packages.each { |package| package.mark = :manual if manual.include?(package.name) }
  end

  # A package that is managed must not go with `apt-get autoremove`.
  def flush
    aptmark('manual', resource[:name]) unless mark || %i[absent purged].include?(resource[:ensure])
  end

  def latest
    aptcache(:policy, resource[:name])[/Candidate:\s+(\S+)/, 1]
  end

  def insync?(installed)
    range = debian_versions::Range.parse(resource[:ensure], debian_versions::Debian)
    range.include?(debian_versions::Debian.parse(installed))
  rescue ArgumentError
    false
  end

  def best_version(range)
    offered = aptcache(:madison, resource[:name]).lines.map { |line| line.split('|')[1].to_s.strip }
    debian_versions::Range.select(range, offered, debian_versions::Debian).last || range
  end

  def install
    run_preseed if resource[:responsefile]
    version = version_to_install
    checkforcdrom
    options = ['-q', '-y', '-o', "DPkg::Options::=#{configuration_flag}", *('--force-yes' if version),
               *given_install_options]
    without_hold { aptget(*options, :install, source || [resource[:name], *version&.to_s].join('=')) }
    return if !source || !version || insync?(query[:ensure])

    raise Puppet::Error, "#{source} does not hold the version #{version}"
  end

  def uninstall
    remove_with_apt
  end

  def purge
    remove_with_apt('--purge')
    super
  end

  def install_options
    join_options(resource[:install_options])
  end

  def run_preseed
    preseed(resource[:responsefile]) if File.exist?(resource[:responsefile].to_s)
  end

  def checkforcdrom
    sources = '/etc/apt/sources.list'
    return if resource[:allowcdrom].to_s == 'true' || !File.file?(sources)
    raise Puppet::Error, "#{sources} names a CD-ROM; set allowcdrom" if File.binread(sources).match?(/^[^#\n]*cdrom:/)
  end

  private

  def source
    resource[:source]
  end

  def debian_versions
    Puppet::Util::Package::Version
  end

  def version_to_install
    return unless resource[:ensure].is_a?(String)

    range = debian_versions::Range.between(resource[:ensure], debian_versions::Debian)
    range ? best_version(range) : resource[:ensure]
  end

  def remove_with_apt(*options)
    run_preseed if resource[:responsefile]
    held = '--allow-change-held-packages' if properties[:mark] == :hold
    aptget('-y', '-q', *held, :remove, *options, resource[:name])
  end
end
