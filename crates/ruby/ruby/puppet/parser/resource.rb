# frozen_string_literal: true

module Puppet
  module Parser
    # A resource of the compile. It is read afresh each time, since code that runs later may change it.
    class Resource < Puppet::Resource
      # A plugin makes one from a hash.
      Param = Struct.new(:name, :value) do
        def initialize(name, value = nil)
          name.is_a?(Hash) ? super(name[:name].to_sym, name[:value]) : super
        end
      end

      def initialize(id, type, title)
        super(type, title)
        @id = id
      end

      def [](name)
        name.to_sym == :title ? title : ask('attribute', name.to_s)
      end

      def []=(name, value)
        ask('set', name.to_s, value)
      end
      alias set_parameter []=

      def parameters
        details['parameters'].to_h { |name, value| [name.to_sym, Param.new(name.to_sym, value)] }
      end

      def to_hash
        details['from_title'].merge(details['parameters'].compact).transform_keys(&:to_sym)
      end

      def name
        self[:name] || title
      end

      def scope
        Scope[details['scope']]
      end

      def tag(*tags)
        ask('tag', tags)
      end

      def tagged?(*wanted)
        wanted.flatten.any? { |tag| ask('tagged', tag.to_s) }
      end

      def class?
        type == 'Class'
      end

      def stage?
        type == 'Stage'
      end

      %w[tags file line].each { |name| define_method(name) { details[name] } }
      %w[virtual exported evaluated builtin].each do |name|
        define_method(name) { details[name] }
        define_method("#{name}?") { details[name] }
      end
      alias builtin_type? builtin?

      private

      def details
        ask('details')
      end

      def ask(question, *arguments)
        Bunraku::Link.ask("resource.#{question}", @id, *arguments)
      end
    end
  end
end
