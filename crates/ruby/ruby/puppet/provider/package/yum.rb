# frozen_string_literal: true

# RPM packages from repositories, for modules to build on.
Puppet::Type.type(:package).provide(:yum, parent: :rpm, source: :rpm) do
  has_feature :install_options, :versionable, :virtual_packages, :install_only, :version_ranges
  commands cmd: 'yum'

  def self.error_level
    '0'
  end

  def self.update_command
    'update'
  end

  def self.clear
    @latest_versions = nil
  end

  # `repositories` are the values of --disablerepo, --enablerepo and --disableexcludes.
  def self.repository_flags(*repositories)
    flags = %w[disablerepo enablerepo disableexcludes].zip(repositories)
    flags.flat_map { |flag, values| values.to_a.map { |value| "--#{flag}=#{value}" } }
  end

  def self.latest_package_version(package, *repositories)
    @latest_versions ||= {}
    @latest_versions[repositories] ||= check_updates(*repositories)
    @latest_versions[repositories][package]&.first
  end

  # The status 100 says that there are updates.
  def self.check_updates(*repositories)
    output = execute([command(:cmd), 'check-update', *repository_flags(*repositories)], failonfail: false)
    return parse_updates(output) if output.exitstatus == 100

    warning("cannot check for updates: #{command(:cmd)} returned #{output.exitstatus}") if output.exitstatus != 0
    {}
  end

  # By name, and by name with architecture. A long name may have a line of its own.
  def self.parse_updates(output)
    table = output.split(/^(?:Obsoleting|Security:|Update)/).first.to_s
    updates = table.scan(/^(\S+\.\S+)\s+(\S+-\S+)\s+\S+\s*$/).map { |pair| update_to_hash(*pair) }
    updates.group_by { |one| one[:name] }.merge(updates.group_by { |one| "#{one[:name]}.#{one[:arch]}" })
  end

  def self.update_to_hash(package, full_version)
    package, _, arch = package.rpartition('.')
    epoch, version, release = Puppet::Util::Package::Version::Rpm::FORM.match(full_version).captures
    { name: package, epoch: epoch || '0', version: version, release: release, arch: arch }
  end

  def latest
    update = self.class.latest_package_version(resource[:name], disablerepo, enablerepo, disableexcludes)
    update ? "#{update[:epoch]}:#{update[:version]}-#{update[:release]}" : properties[:ensure]
  end

  def insync?(installed)
    range = rpm_versions::Range.between(resource[:ensure], rpm_versions::Rpm)
    range ? rpm_versions::Range.select(range, comparable_versions(installed), rpm_versions::Rpm).any? : super
  end

  def available_versions(package, *repositories)
    listing = execute([command(:cmd), 'list', package, '--showduplicates', *self.class.repository_flags(*repositories)],
                      failonfail: false)
    listing.partition(/Available Packages\n/i).last.lines.filter_map { |line| line.split[1] }
  end

  def best_version(wanted)
    range = rpm_versions::Range.between(wanted, rpm_versions::Rpm)
    return wanted unless range

    offered = available_versions(resource[:name], disablerepo, enablerepo, disableexcludes)
    rpm_versions::Range.select(range, offered, rpm_versions::Rpm).last&.to_s&.sub(/\A\d+:/, '') || wanted
  end

  def install
    run_quietly(:list, resource[:name]) unless resource.allow_virtual?
    return install_version(resource[:ensure]) if resource[:ensure].is_a?(String)
    return run_quietly(:install, resource[:source] || resource[:name]) unless resource[:ensure] == :latest

    run_quietly(query ? self.class.update_command : :install, resource[:name])
  end

  def purge
    execute([command(:cmd), '-y', :erase, resource[:name]])
  end

  private

  %w[disablerepo enablerepo disableexcludes].each do |option|
    define_method(option) { scan_options(resource[:install_options], "--#{option}") }
  end

  def scan_options(options, flag)
    join_options(options).to_a.filter_map { |option| option.strip[/\A#{flag}=(.*)/, 1] }.uniq
  end

  def rpm_versions
    Puppet::Util::Package::Version
  end

  def install_version(version)
    version = best_version(version) unless resource[:source]
    name, arch = resource[:name].partition(Puppet::Util::RpmCompare::ARCH_REGEX)
    run_quietly(operation_for(version), resource[:source] || "#{name}-#{version}#{arch}")
    raise Puppet::Error, "the version #{version} was not installed" unless insync?(query.to_h.fetch(:ensure, :absent))
  end

  def operation_for(version)
    installed = query
    return :install unless installed
    return self.class.update_command if resource[:install_only]

    { -1 => :downgrade, 0 => :install, 1 => self.class.update_command }[rpm_compare_evr(version, installed[:ensure])]
  end

  # yum succeeds even if it has not found the package.
  def run_quietly(operation, package)
    output = execute([command(:cmd), '-d', '0', '-e', self.class.error_level, '-y', *install_options, operation,
                      package])
    raise Puppet::Error, "no repository has #{package}" if output.to_s.include?("No package #{package} available.")
  end
end
