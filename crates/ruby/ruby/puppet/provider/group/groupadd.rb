# frozen_string_literal: true

# Groups by the programs of shadow, for modules to build on. Those replace its commands and its members.
Puppet::Type.type(:group).provide(:groupadd) do
  optional_commands add: 'groupadd', delete: 'groupdel', modify: 'groupmod'
  has_feature :system_groups

  def exists?
    !entry.nil?
  end

  def gid
    entry&.gid || :absent
  end

  def members
    entry&.mem || :absent
  end

  def create
    run(addcmd)
  end

  def destroy
    run(deletecmd)
  end
  alias_method :delete, :destroy
  def flag(name)
    "-#{name[0]}"
  end

  def check_allow_dup
    resource.allowdupe? ? ['-o'] : []
  end

  def deletecmd
    [command(:delete), resource[:name]]
  end

  def gid=(number)
    run(modifycmd(:gid, number))
  end

  def modifycmd(name, value)
    [command(:modify), flag(name), value, *(check_allow_dup if name == :gid), resource[:name]]
  end

  def addcmd
    number = [flag(:gid), resource.should(:gid)] if resource.should(:gid)
    [command(:add), *number, *check_allow_dup, *('-r' if resource.system?), resource[:name]]
  end

  private

  def run(words)
    execute(words, failonfail: true, combine: true)
  end

  def entry
    raise Puppet::Error, "a module's provider cannot build on groupadd's forcelocal" if resource.forcelocal?

    Etc.getgrnam(resource[:name])
  rescue ArgumentError
    nil
  end
end
