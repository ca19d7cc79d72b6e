# frozen_string_literal: true

Puppet::Type.type(:ssh_authorized_key).class_eval do
  # A line of a file of keys. It captures the options, the type, the key and the comment.
  def self.keyline_regex
    types = attrclass(:type).value_collection.values.map(&:to_s)
    /\A(?:(.+)\s+)?(#{Regexp.union(types).source})\s+(\S+)\s*(.*)\z/
  end
end
