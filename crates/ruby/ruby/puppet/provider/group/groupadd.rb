# frozen_string_literal: true

# Groups by the programs of shadow, for modules to build on.
Puppet::Type.type(:group).provide(:groupadd, parent: Puppet::Provider::NameService::ObjectAdd) do
  commands add: 'groupadd', delete: 'groupdel', modify: 'groupmod'
  optional_commands purgemember: 'usermod'
  has_feature :system_groups
  options :members, flag: '-aU', method: :mem

  def gid
    get(:gid)
  end

  def create
    super
    set(:members, resource[:members]) if resource[:members]
  end

  def addcmd
    number = [flag(:gid), resource.should(:gid)] if resource.should(:gid)
    system = '-r' if resource.system? && self.class.system_groups?
    [command(:add), *number, *check_allow_dup, *system, resource[:name]]
  end

  def modifycmd(property, value)
    if property == :members
      validate_members(value)
      value = members_to_s(value)
      purge_members if resource[:auth_membership] && members.any?
    end
    [command(:modify), flag(property), value, *(check_allow_dup if property == :gid), resource[:name]]
  end

  def validate_members(names)
    names.flat_map { |list| list.split(',') }.each { |name| Etc.getpwnam(name.strip) }
  end

  def members_insync?(current, wanted)
    current.uniq.sort == resource.parameter(:members).actual_should(current, wanted)
  end

  def members_to_s(names)
    names.is_a?(Array) ? names.join(',') : ''
  end

  def purge_members
    members.each { |member| purgemember('-rG', resource[:name], member) }
  end
end
