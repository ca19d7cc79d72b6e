# frozen_string_literal: true

Puppet::Type.type(:file).class_eval do
  attrclass(:mode).munge { |mode| mode.to_s.match?(/\A[0-7]{1,3}\z/) ? mode.to_s.rjust(4, '0') : mode }

  attrclass(:source).munge { |sources| [sources].flatten }
end
