# frozen_string_literal: true

# RPM packages from files, for modules to build on.
Puppet::Type.type(:package).provide(:rpm, parent: Puppet::Provider::Package, source: :rpm) do
  include Puppet::Util::RpmCompare

  has_feature :versionable, :install_options, :uninstall_options, :virtual_packages, :install_only
  commands rpm: 'rpm'

  const_set(:NEVRA_FORMAT, '%{NAME} %|EPOCH?{%{EPOCH}}:{0}| %{VERSION} %{RELEASE} %{ARCH}\\n')
  const_set(:NEVRA_REGEX, /\A'?(\S+) (\S+) (\S+) (\S+) (\S+)\z/)
  const_set(:NEVRA_FIELDS, %i[name epoch version release arch])
  const_set(:MULTIVERSION_SEPARATOR, '; ')

  def self.current_version
    @current_version ||= rpm('--version').split.last
  end

  def self.nosignature
    '--nosignature'
  end

  def self.nodigest
    '--nodigest'
  end

  def self.instances
    listing = rpm('-qa', *nosignature, *nodigest, '--qf', self::NEVRA_FORMAT).lines.sort.join
    [nevra_to_multiversion_hash(listing)].flatten.reject(&:empty?).map { |found| new(found) }
  end

  # Empty for a line that is not a package.
  def self.nevra_to_hash(line)
    values = self::NEVRA_REGEX.match(line.strip)&.captures
    return {} unless values

    found = self::NEVRA_FIELDS.zip(values).to_h
    epoch = "#{found[:epoch]}:" unless found[:epoch] == '0'
    found.merge(provider: name, ensure: "#{epoch}#{found[:version]}-#{found[:release]}")
  end

  # One package with all its versions, or an array of them if the lines name several.
  def self.nevra_to_multiversion_hash(lines)
    by_name = lines.each_line.map { |line| nevra_to_hash(line) }.reject(&:empty?).group_by { |one| one[:name] }
    packages = by_name.values.map do |versions|
      versions.first.merge(ensure: versions.map { |one| one[:ensure] }.uniq.join(self::MULTIVERSION_SEPARATOR))
    end
    packages.size > 1 ? packages : packages.first.to_h
  end

  def query
    listing = query_rpm || (query_rpm('--whatprovides') if resource.allow_virtual?)
    @property_hash.update([self.class.nevra_to_multiversion_hash(listing)].flatten.first).dup if listing
  end

  def latest
    self.class.nevra_to_multiversion_hash(rpm('-q', '--qf', self.class::NEVRA_FORMAT, '-p', package_file))[:ensure]
  end

  def insync?(installed)
    comparable_versions(installed).any? { |version| rpm_compare_evr(resource[:ensure].to_s, version).zero? }
  end

  def install
    installed = @property_hash[:ensure]
    return if installed == (resource[:ensure] == :latest ? latest : resource[:ensure])

    rpm([*(installed.is_a?(String) ? %w[-U --oldpackage] : '-i'), *given_install_options], package_file)
  end

  def update
    install
  end

  def uninstall
    query
    rpm(['-e', *given_uninstall_options], names_to_erase)
  end

  def install_options
    join_options(resource[:install_options])
  end

  def uninstall_options
    join_options(resource[:uninstall_options])
  end

  private

  def query_rpm(*options)
    checks = [self.class.nosignature, self.class.nodigest].compact
    rpm('-q', resource[:name], *checks, '--qf', self.class::NEVRA_FORMAT, *options)
  rescue Puppet::ExecutionFailure
    nil
  end

  def package_file
    resource[:source] or raise Puppet::Error, 'rpm needs a source'
  end

  # Several versions are right only for a package such as the kernel.
  def comparable_versions(installed)
    versions = %w[absent purged].include?(installed.to_s) ? [] : installed.split(self.class::MULTIVERSION_SEPARATOR)
    versions.size > 1 && !resource[:install_only] ? [] : versions
  end

  # A name that holds a version or an architecture means only that one.
  def names_to_erase
    return resource[:name] if resource[:name].start_with?("#{get(:name)}-#{get(:version)}", "#{get(:name)}.")
    return get(:name) unless resource[:install_only]

    comparable_versions(get(:ensure)).map { |version| "#{get(:name)}-#{version}" }
  end
end
