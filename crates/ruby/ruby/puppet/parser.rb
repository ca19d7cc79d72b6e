# frozen_string_literal: true

module Puppet
  # A compile, as functions and templates see it.
  module Parser
    autoload :Compiler, 'puppet/parser/compiler'
    autoload :Files, 'puppet/parser/files'
    autoload :Functions, 'puppet/parser/functions'
    autoload :Resource, 'puppet/parser/resource'
    autoload :Scope, 'puppet/parser/scope'
    autoload :TemplateWrapper, 'puppet/parser/templatewrapper'
  end
end
