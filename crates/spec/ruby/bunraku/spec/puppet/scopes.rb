# frozen_string_literal: true

module Bunraku
  module Spec
    # `Scope.new(Compiler.new(Node.new(name)))`, as older specs make it to call a legacy function.
    module HandMadeScopes
      # For Puppet::Node.
      module Node
        def initialize(name, options = {})
          other = options.keys - [:environment]
          Lacks.refuse("a Puppet::Node with #{other.join(' and ')}") if other.any?
          super(name.is_a?(Array) ? name : [name.to_s, {}, {}, {}, {}, {}])
        end
      end
      Puppet::Node.prepend(Node)

      # For Puppet::Parser::Compiler. With a node, it starts a compile of no code.
      module Compiler
        def initialize(node = nil)
          super()
          return unless node

          Compiles.open_empty(node.name)
          Function.forget
        end
      end
      Puppet::Parser::Compiler.prepend(Compiler)

      # For Puppet::Parser::Scope. One that is made from a compiler is its top scope.
      module Scope
        def initialize(id, **)
          super(id.is_a?(Integer) ? id : 0)
        end
      end
      Puppet::Parser::Scope.prepend(Scope)
    end
  end
end
