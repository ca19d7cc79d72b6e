# frozen_string_literal: true

module Puppet
  module ResourceApi
    # The attributes of a schema: each holds one value, which its data type checks.
    module Attributes
      # What parameters and properties share.
      module Checked
        attr_reader :rs_value

        def value
          rs_value
        end

        def value=(given)
          definition = resource.class.type_definition
          raise ResourceError, 'it can be read, but not set' if definition.behaviour(name) == :read_only

          type = definition.data_type(name)
          given = { true: true, false: false }.fetch(given, given.to_s) if given.is_a?(Symbol)
          given = unpack(type, given) if Puppet[:name].to_s == 'resource'
          @rs_value = Pops::Types::TypeAsserter.assert_instance_of('the value', type, given)
        end

        private

        # The command line has only strings.
        def unpack(type, text)
          return text unless text.is_a?(String)

          boolean = { 'true' => true, 'false' => false }[text]
          readings = [text, Integer(text, exception: false), Float(text, exception: false), boolean, [text]]
          readings.compact.find(-> { text }) { |reading| type.instance?(reading) }
        end
      end

      # Changes nothing by itself: the provider sets the whole resource when it is flushed.
      class Compared < Property
        include Checked

        def sync
          nil
        end

        def retrieve
          resource.rsapi_current_state[name]
        end

        def safe_insync?(current)
          insync?(current)
        end

        def should
          is_symbolic = name == :ensure || [true, false].include?(rs_value)
          is_symbolic ? rs_value&.to_s&.to_sym : rs_value
        end

        def should=(value)
          self.value = value
        end

        def insync?(current)
          verdict, @message = resource.custom_insync(name)
          return verdict unless verdict.nil?

          name == :ensure ? current.to_s == rs_value.to_s : property_matches?(reveal(current), reveal(rs_value))
        end

        def change_to_s(current, desired)
          return @message if @message
          return super unless name == :ensure

          desired == :absent ? 'removed' : 'created'
        end

        private

        def reveal(value)
          value.respond_to?(:unwrap) ? value.unwrap : value
        end
      end

      # Without any property, nothing else would ask a provider that compares for itself.
      def self.declare_trigger(type)
        type.newproperty(:rsapi_custom_insync_trigger) do
          defaultto 'do_not_specify_in_manifest'
          define_method(:sync) { nil }
          define_method(:insync?) { |_current| Array(resource.custom_insync(name)).first != false }
        end
      end

      def self.declare(type, name, options)
        behaviour = type.type_definition.behaviour(name)
        attribute = if %i[namevar parameter].include?(behaviour)
                      type.newparam(name, namevar: behaviour == :namevar) { include Checked }
                    else
                      type.newproperty(name, parent: Compared)
                    end
        if options.key?(:default) && behaviour != :read_only
          # A default of false would count as none.
          # Each resource gets a copy, which its provider may change.
          attribute.defaultto { options[:default] == false ? :false : Marshal.load(Marshal.dump(options[:default])) }
        end
        attribute.sensitive(true) if options[:type].to_s.include?('Sensitive')
      end
    end
  end
end
