# frozen_string_literal: true

# Python's packages, for modules that build a provider for another pip on this one.
Puppet::Type.type(:package).provide(:pip, parent: Puppet::Provider::Package::Targetable) do
  has_feature :versionable, :version_ranges, :install_options, :targetable

  def self.cmd
    %w[pip pip-python pip2 pip-2]
  end

  def self.provider_command
    Array(cmd).filter_map { |name| which(name) }.first
  end

  def self.quote(path)
    path.include?(' ') ? "\"#{path}\"" : path
  end

  def self.pip_version(program)
    execute([program, '--version'])[/^pip (\d+(\.\d+)+)/, 1] or raise Puppet::Error, "#{program} names no version"
  end

  def self.compare_pip_versions(left, right)
    Puppet::Util::Package::Version::Pip.compare(left, right)
  rescue ArgumentError
    Puppet::Util::Package.versioncmp(left, right)
  end

  def self.instances(program = nil)
    validate_command(program) if program
    program ||= provider_command
    return [] unless program

    all = '--all' if compare_pip_versions(pip_version(program), '8.1.0') >= 0
    found = execute([program, 'freeze', *all]).lines.filter_map { |line| parse(line) }
    found.map { |package| new(package.merge(command: program)) }
  end

  # Reads `name==1.0`, or `name @ url@commit`.
  def self.parse(line)
    parts = line.chomp.match(/\A([^=]+)===?([^=]+)\z/) || line.chomp.match(/\A([^@]+) @ [^@]+@(.+)/)
    package, version = parts&.captures
    { name: package, ensure: version, provider: name } if package
  end

  def query
    self.class.instances(valid_pip).find { |package| package.name.casecmp?(resource[:name]) }&.properties
  end

  def latest
    available_versions.last
  end

  def available_versions
    available_versions_with_new_pip(self.class.pip_version(valid_pip))
  end

  # pip lists the versions that it knows when it is asked for one that cannot exist.
  def available_versions_with_new_pip(pip_version)
    words = [valid_pip, 'install', "#{resource[:name]}==9!0dev0+x", *list_extra_flags(pip_version),
             *given_install_options]
    versions = execute(words, failonfail: false, combine: true)[/from versions: (.+)\)/, 1].to_s.split(', ') - ['none']
    versions.sort { |left, right| self.class.compare_pip_versions(left, right) }
  end

  def best_version(range)
    pip_versions::Range.select(range, available_versions, pip_versions::Pip).last || range
  end

  def insync?(installed)
    pip_versions::Range.parse(resource[:ensure], pip_versions::Pip).include?(pip_versions::Pip.parse(installed))
  rescue ArgumentError
    false
  end

  def get_install_command_options
    ['install', '-q', *given_install_options, *wanted_requirement]
  end

  def install
    execute([valid_pip, get_install_command_options])
  end

  def update
    install
  end

  def uninstall
    execute([valid_pip, ['uninstall', '-y', '-q', resource[:name]]])
  end

  def install_options
    join_options(resource[:install_options])
  end

  private

  def pip_versions
    Puppet::Util::Package::Version
  end

  def valid_pip
    resource_or_provider_command.tap { |program| self.class.validate_command(program) }
  end

  # The resolver of these releases lists no versions.
  def list_extra_flags(version)
    is_affected = self.class.compare_pip_versions(version, '20.2.4').positive? &&
                  self.class.compare_pip_versions(version, '21.1').negative?
    '--use-deprecated=legacy-resolver' if is_affected
  end

  def wanted_requirement
    version = resource[:ensure] if resource[:ensure].is_a?(String)
    return "#{[resource[:source], *version].join('@')}#egg=#{resource[:name]}" if resource[:source]
    return versioned_requirement(version) if version

    [*('--upgrade' if resource[:ensure] == :latest), resource[:name]]
  end

  def versioned_requirement(version)
    range = pip_versions::Range.between(version, pip_versions::Pip)
    best = range ? best_version(range) : version
    best.equal?(range) ? "#{resource[:name]} #{range.to_s.tr(' ', ',')}" : "#{resource[:name]}==#{best}"
  end
end
