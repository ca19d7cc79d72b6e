# frozen_string_literal: true

# Debian's packages from files, for modules to build on.
Puppet::Type.type(:package).provide(:dpkg, parent: Puppet::Provider::Package) do
  has_feature :holdable, :virtual_packages
  commands dpkg: '/usr/bin/dpkg', dpkg_deb: '/usr/bin/dpkg-deb', dpkgquery: '/usr/bin/dpkg-query'

  const_set(:DPKG_QUERY_FORMAT_STRING, "'${Status} ${Package} ${Version}\\n'")
  const_set(:DPKG_QUERY_PROVIDES_FORMAT_STRING, "'${Status} ${Package} ${Version} [${Provides}]\\n'")

  def self.defaultto_allow_virtual
    false
  end

  def self.dpkgquery_piped(*arguments, &block)
    execpipe([command(:dpkgquery), *arguments], &block)
  end

  def self.instances
    lines = dpkgquery_piped('-W', '--showformat', self::DPKG_QUERY_FORMAT_STRING, &:readlines)
    lines.filter_map { |line| parse_line(line) }.map { |found| new(found) }
  end

  def self.parse_line(line, pattern = /\A'?(\S+) +(\S+) +(\S+) (\S+) (\S*)$/)
    desired, error, status, package, version = pattern.match(line)&.captures
    return unless package

    version = :absent if %w[config-files half-installed unpacked half-configured].include?(status)
    version = :purged if status == 'not-installed'
    mark = desired == 'hold' ? :hold : :none
    { desired: desired, error: error, status: status, name: package, ensure: version, mark: mark, provider: name }
  end

  def query
    follow_virtual_name if resource.allow_virtual?
    found = self.class.parse_line(dpkgquery('-W', '--showformat', self.class::DPKG_QUERY_FORMAT_STRING,
                                            resource[:name]))
    raise Puppet::Error, "dpkg has marked #{found[:name]} as #{found[:error]}" if found && found[:error] != 'ok'

    found || missing_package(:absent)
  rescue Puppet::ExecutionFailure
    missing_package(:purged)
  end

  def latest
    dpkg_deb('--show', package_file).split.last
  end

  def install
    file = package_file
    without_hold { dpkg(configuration_flag, '-i', file) }
  end

  def update
    install
  end

  def uninstall
    dpkg('-r', resource[:name])
  end

  def purge
    dpkg('--purge', resource[:name])
  end

  def hold
    select_package('hold')
  end

  def unhold
    select_package('install')
  end

  private

  def missing_package(state)
    { ensure: state, status: 'missing', name: resource[:name], error: 'ok' }
  end

  def follow_virtual_name
    listing = dpkgquery('-W', '--showformat', self.class::DPKG_QUERY_PROVIDES_FORMAT_STRING)
    line = listing.lines.grep(/[\[ ]#{Regexp.escape(resource[:name])}[\],]/).first
    resource[:name] = line.split[3] if line
  end

  def package_file
    resource[:source] or raise Puppet::Error, 'dpkg needs a source'
  end

  def configuration_flag
    resource[:configfiles] == :keep ? '--force-confold' : '--force-confnew'
  end

  def without_hold
    unhold if properties[:mark] == :hold
    yield
  ensure
    hold if resource[:mark] == :hold
  end

  def select_package(selection)
    Tempfile.create('bunraku') do |file|
      File.write(file.path, "#{resource[:name]} #{selection}\n")
      execute(%w[dpkg --set-selections], failonfail: true, combine: true, stdinfile: file.path)
    end
  end
end
