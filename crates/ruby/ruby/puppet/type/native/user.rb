# frozen_string_literal: true

require 'puppet/type/native/account'

Puppet::Type.type(:user).class_eval do
  include Puppet::Type::Native::Account

  attrclass(:password).sensitive(true)

  # Of several groups, the first that exists counts.
  attrclass(:gid).class_eval do
    def insync?(current)
      @should.any? { |group| Puppet::Util.gid(group) == current }
    end

    def sync
      number = @should.filter_map { |group| Puppet::Util.gid(group) }.first
      raise Puppet::Error, "there is no group #{@should.join(' or ')}" unless number

      provider.gid = number
    end
  end

  autorequire(:group) { [*property(:gid)&.shouldorig, *property(:groups)&.shouldorig] }
end
