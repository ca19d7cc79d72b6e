# frozen_string_literal: true

module Bolt
  # The way to Bunraku: the functions of plans, and those of `functions/ruby.rs`.
  module Bridge
    class << self
      # Calls a function. A failure that a plan could catch is raised as a Bolt::Error.
      def call(name, *arguments, &block)
        answer = plain_call('bunraku::attempt', name.to_s, arguments, &block)
        answer.fetch('value') { raise Error.from_failure(answer['failure']) }
      end

      def plain_call(name, *arguments, &block)
        Puppet::Parser::Scope.top.call_function(name, arguments, &block)
      end

      # Makes a value of a data type, such as `Target`.
      def create(type, *arguments)
        call('new', Puppet::Pops::Types::TypeParser.singleton.parse(type), *arguments)
      end

      def context
        plain_call('bunraku::context')
      end

      # Gives `owner` methods that Bolt has and Bunraku lacks. Each says so.
      def refuse(owner, cure, names)
        names.each do |name|
          owner.define_method(name) { |*| raise Puppet::Error, "#{owner}##{name} is not supported: #{cure}" }
        end
      end

      # Lets a value of Bunraku's class `name` come to Ruby as what the block makes of its handle.
      def wraps(name, &block)
        Bunraku::RichValues.wrappers[name] = block
      end
    end

    # For a class with a method `to_data`, whose objects print as that in JSON.
    module AsJson
      def to_json(*arguments)
        to_data.to_json(*arguments)
      end

      def to_s
        to_json
      end
    end

    # For a class whose objects stand for values in Bunraku. It has a method `handle`.
    module Proxy
      def self.included(owner)
        owner.extend(ClassMethods)
      end

      # What such a class itself can do.
      module ClassMethods
        def of(handle)
          allocate.tap { |object| object.instance_variable_set(:@handle, handle) }
        end

        # Defines methods that Bunraku answers.
        def members(*names)
          names.each { |name| define_method(name) { |*arguments| member(name, *arguments) } }
        end
      end

      def to_bunraku
        handle.to_bunraku
      end

      # Ruby's own would show the attributes, which may hold secrets.
      def inspect
        "#<#{self.class}>"
      end

      private

      def member(name, *arguments)
        Bridge.plain_call('bunraku::member', handle, name.to_s, arguments)
      end
    end
  end
end
