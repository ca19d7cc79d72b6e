# frozen_string_literal: true

# Gems, for modules that build a provider for another Ruby on this one.
Puppet::Type.type(:package).provide(:gem, parent: Puppet::Provider::Package::Targetable) do
  has_feature :versionable, :install_options, :uninstall_options, :targetable, :version_ranges
  optional_commands gemcmd: 'gem'

  def self.provider_command
    command(:gemcmd)
  end

  def self.execute_gem_command(program, arguments, variables = {})
    validate_command(program)
    variables = { 'HOME' => Dir.home }.merge(variables)
    execute([program, arguments], failonfail: true, combine: true, custom_environment: variables)
  end

  def self.instances(program = nil)
    program ||= provider_command
    program ? gemlist(command: program, local: true).map { |found| new(found.merge(command: program)) } : []
  end

  # With `justme`, only the gem of that name.
  def self.gemlist(options)
    arguments = ['list', options[:local] ? '--local' : '--remote']
    arguments.push('--source', options[:source]) if options[:source]
    arguments << "\\A#{options[:justme]}\\z" if options[:justme]
    found = execute_gem_command(options[:command], arguments).lines.filter_map { |line| gemsplit(line) }
    options[:justme] ? found.first : found
  end

  # Reads `name (2.0 ruby, default: 1.0)`.
  def self.gemsplit(line)
    gem_name, versions = line.match(/\A(\S+)\s+\((.+)\)/)&.captures
    return unless gem_name

    { name: gem_name, ensure: versions.sub('default: ', '').split(',').map { |one| one.split.first }, provider: name }
  end

  def query
    self.class.gemlist(command: resource_or_provider_command, justme: resource[:name], local: true)
  end

  def update
    install(false)
  end

  def install_options
    join_options(resource[:install_options])
  end

  def uninstall_options
    join_options(resource[:uninstall_options])
  end

  def rubygem_version(program)
    self.class.execute_gem_command(program, ['--version'])
  end

  def uninstall
    change_gems('uninstall', '--executables', '--all', resource[:name], *given_uninstall_options)
  end

  def latest
    found = self.class.gemlist(command: resource_or_provider_command, justme: resource[:name],
                               source: resource[:source])
    raise Puppet::Error, "no source has the gem #{resource[:name]}" unless found

    found[:ensure].first
  end

  def insync?(installed)
    wanted = Gem::Requirement.new(requirements)
    installed != :absent && Array(installed).any? { |version| wanted.satisfied_by?(Gem::Version.new(version)) }
  rescue ArgumentError
    false
  end

  def install(with_version = true)
    version = ['-v', requirements.join(', ')] if with_version && !resource[:ensure].is_a?(Symbol)
    is_old = Puppet::Util::Package.versioncmp(rubygem_version(resource_or_provider_command), '2.0.0').negative?
    change_gems('install', *given_install_options, *version, *(is_old ? %w[--no-rdoc --no-ri] : '--no-document'),
                *origin)
  end

  private

  def requirements
    resource[:ensure].to_s.scan(/[<>=!~]*\s*[^\s,<>=!~]+/).map(&:strip)
  end

  def origin
    source = resource[:source]
    raise Puppet::Error, 'a gem cannot come from a puppet: source' if source&.start_with?('puppet:')
    return source ? [source.sub(%r{\Afile:(//)?}i, '')] : [resource[:name]] unless source&.match?(%r{\A(?!file)\w+://}i)

    ['--source', source, resource[:name]]
  end

  # Some releases of `gem` report a failure only in words.
  def change_gems(*arguments)
    output = self.class.execute_gem_command(resource_or_provider_command, arguments)
    raise Puppet::Error, "gem #{arguments.first} failed: #{output.strip}" if output.include?('ERROR')
  end
end
