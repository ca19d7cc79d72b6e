# frozen_string_literal: true

# Users by the programs of shadow, for modules to build on.
Puppet::Type.type(:user).provide(:useradd, parent: Puppet::Provider::NameService::ObjectAdd) do
  commands add: 'useradd', delete: 'userdel', modify: 'usermod', password: 'chage', chpasswd: 'chpasswd'
  has_features :manages_homedir, :allows_duplicates, :manages_expiry, :system_users, :manages_shell,
               :manages_passwords, :manages_password_age

  options :home, flag: '-d', method: :dir
  options :comment, method: :gecos
  options :groups, flag: '-G'
  options :password, method: :sp_pwdp
  options :password_min_age, flag: '-m', method: :sp_min
  options :password_max_age, flag: '-M', method: :sp_max
  options :password_warn_days, flag: '-W', method: :sp_warn
  options :expiry, method: :sp_expire, munge: ->(day) { day == :absent ? '' : day },
                   unmunge: ->(days) { days == -1 ? :absent : Time.at(days * 86_400).utc.strftime('%F') }

  %i[uid gid comment shell home].each { |property| define_method(property) { get(property) } }

  # As in Puppet, these need Ruby's `shadow` library.
  %i[expiry password password_min_age password_max_age password_warn_days].each do |property|
    define_method(property) do
      raise Puppet::Error, "reading #{property} needs the library ruby-shadow" unless Puppet.features.libshadow?

      entry = Shadow::Passwd.getspnam(@canonical_name)
      entry ? unmunge(property, entry.public_send(self.class.option(property, :method))) : :absent
    end
  end

  def shell=(path)
    check_valid_shell
    set(:shell, path)
  end

  # A hash stays off the command line.
  def password=(hash)
    Tempfile.create('bunraku') do |file|
      File.write(file.path, "#{resource[:name]}:#{hash}\n")
      execute([command(:chpasswd), '-e'], failonfail: true, combine: true, stdinfile: file.path)
    end
  end

  def create
    check_valid_shell if resource[:shell]
    super
    set(:password, resource[:password]) if resource[:password]
  end

  def addcmd
    own_group = ['-g', resource[:name]] if !resource.should(:gid) && Puppet::Util.gid(resource[:name])
    flags = add_properties + check_allow_dup + check_manage_home + check_system_users
    [command(:add), *own_group, *flags, resource[:name]]
  end

  def modifycmd(property, value)
    program = command(property_manages_password_age?(property) ? :password : :modify)
    [program, flag(property), value, *(check_allow_dup if property == :uid), resource[:name]]
  end

  def deletecmd
    [command(:delete), *('-r' if resource.managehome?), resource[:name]]
  end

  def passcmd
    ages = resource.class.validproperties.select do |name|
      property_manages_password_age?(name) && resource.should(name)
    end
    [command(:password), *ages.flat_map { |name| [flag(name), resource.should(name)] }, resource[:name]] if ages.any?
  end

  def add_properties
    (resource.class.validproperties.sort - [:password]).flat_map do |property|
      value = get_value_for_property(property)
      value.nil? ? [] : [flag(property), munge(property, value)]
    end
  end

  # Nothing for a property that `useradd` does not take.
  def get_value_for_property(property)
    return if property == :ensure || property_manages_password_age?(property)

    value = resource.should(property)
    value if value && value != ''
  end

  def check_manage_home
    [resource.managehome? ? '-m' : '-M']
  end

  def check_system_users
    self.class.system_users? && resource.system? ? ['-r'] : []
  end

  def check_valid_shell
    path = resource.should(:shell)
    raise Puppet::Error, "the shell #{path} is not an executable file" unless File.executable?(path)
  end

  def property_manages_password_age?(property)
    property.start_with?('password_')
  end

  def has_sensitive_data?(property = nil)
    resource.properties.any? { |each| each.sensitive && [nil, each.name].include?(property) }
  end
end
