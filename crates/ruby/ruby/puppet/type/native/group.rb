# frozen_string_literal: true

require 'puppet/type/native/account'

Puppet::Type.type(:group).class_eval do
  include Puppet::Type::Native::Account

  # The members that the group is to have in the end. Either list may be one string.
  attrclass(:members).define_method(:actual_should) do |current, wanted|
    lists = resource[:auth_membership] ? [wanted] : [current, wanted]
    (lists.flatten - [:absent]).flat_map { |names| names.split(',') }.uniq.sort
  end
end
