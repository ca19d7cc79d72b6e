# frozen_string_literal: true

Puppet::Type.type(:sshkey).class_eval do
  def self.title_patterns
    [[/\A(.*?)@(.*)\z/, [[:name], [:type]]], [/\A([^@]+)\z/, [[:name]]]]
  end

  def name
    "#{self[:name]}@#{self[:type]}"
  end
  alias_method :title, :name
end
