# frozen_string_literal: true

# Runs shell code, for modules to build on.
Puppet::Type.type(:exec).provide(:shell, parent: :posix) do
  def validatecmd(_command)
    true
  end

  def run(command, check = false)
    super(['/bin/sh', '-c', command], check)
  end
end
