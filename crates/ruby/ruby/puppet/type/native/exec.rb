# frozen_string_literal: true

Puppet::Type.type(:exec).validate do
  next if built_in_provider? || !provider.respond_to?(:validatecmd)

  guards = %i[onlyif unless].flat_map { |name| Array(self[name]) }
  [self[:command], self[:refresh], *guards].compact.each { |command| provider.validatecmd(command) }
end
