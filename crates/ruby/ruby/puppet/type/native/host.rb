# frozen_string_literal: true

Puppet::Type.type(:host).attrclass(:host_aliases).class_eval do
  def delimiter
    ' '
  end

  def inclusive?
    true
  end
end
