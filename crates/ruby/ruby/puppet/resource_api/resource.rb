# frozen_string_literal: true

module Puppet
  module ResourceApi
    # A resource of a type with a schema.
    module Resource
      # For the type.
      module ClassMethods
        attr_accessor :type_definition

        def context
          @context ||= BaseContext.new(type_definition)
        end

        def title_patterns
          type_definition.title_patterns || [[/(.*)/m, [[key_attributes.first]]]]
        end

        def providers?
          false
        end

        def my_provider
          @my_provider ||= begin
            is_remote = type_definition.feature?('remote_resource')
            raise Error, 'resources on remote devices are not supported' if is_remote

            require "puppet/provider/#{name}/#{name}"
            class_name = type_definition.class_name
            Provider.const_get(class_name, false).const_get(class_name, false).new
          end
        end

        def states(names = nil)
          type_definition.feature?('simple_get_filter') ? my_provider.get(context, names) : my_provider.get(context)
        end

        def instances
          states.map do |state|
            keys = state.slice(*type_definition.namevars)
            resource = new(title: state[:title] || keys.values.join(':'), **keys)
            resource.rsapi_current_state = state
            resource
          end
        end
      end

      # For a type whose provider generates resources.
      module Generating
        def generate
          my_provider.generate(context, rsapi_title, rsapi_current_state, target_state)
        end
      end

      attr_writer :rsapi_current_state

      %i[type_definition context my_provider].each { |part| define_method(part) { self.class.public_send(part) } }

      def name
        title
      end

      def rsapi_title
        type_definition.namevars.size > 1 ? namevar_values : self[type_definition.namevars.first]
      end

      def rsapi_current_state
        @rsapi_current_state || refresh_current_state
      end

      def refresh_current_state
        states = self.class.states([rsapi_title])
        found = states.find { |state| namevar_values.all? { |name, value| state[name] == value } }
        @rsapi_current_state = found || absent_state
      end

      def retrieve
        state = rsapi_current_state.reject { |name, _| name == :title }
        state[:rsapi_custom_insync_trigger] = nil if property(:rsapi_custom_insync_trigger)
        state[:ensure] = (state[:ensure] || :present).to_sym if type_definition.ensurable?
        Puppet::Resource.new(type.to_s, title, parameters: state)
      end

      # The provider's verdict and its message, or nothing to compare as usual.
      def custom_insync(name)
        return unless type_definition.feature?('custom_insync')

        my_provider.insync?(context, rsapi_title, name, rsapi_current_state, target_state)
      end

      def validate
        require_attributes(type_definition.namevars)
      end

      def flush
        should = target_state
        require_attributes(type_definition.writable_attributes) unless deleting?
        refuse_late_changes(should) unless deleting? || rsapi_current_state[:ensure].to_s == 'absent'
        context.reset_failed
        changes = { rsapi_title => { is: rsapi_current_state, should: should } }
        options = type_definition.feature?('supports_noop') ? { noop: noop? } : {}
        my_provider.set(context, changes, **options)
        raise Error, 'the provider reported a failure' if context.failed?

        self.rsapi_current_state = should
      end

      private

      def namevar_values
        type_definition.namevars.to_h { |name| [name, self[name]] }
      end

      def target_state
        canonical(to_hash.select { |name, _| type_definition.attributes.key?(name) })
      end

      def absent_state
        state = { title: title, **namevar_values }
        state[:ensure] = 'absent' if type_definition.ensurable?
        state
      end

      def canonical(values)
        type_definition.feature?('canonicalize') ? my_provider.canonicalize(context, [values]).first : values
      end

      def with_namevars(given)
        values = super
        given.sensitive_parameters.each do |name|
          next if !values.key?(name) || values[name].respond_to?(:unwrap)

          values[name] = Pops::Types::PSensitiveType::Sensitive.new(values[name])
        end
        canonical(values).compact
      end

      def require_attributes(names)
        missing = names.select { |name| self[name].nil? && !type_definition.data_type(name).instance?(nil) }
        raise ResourceError, "it needs a value for #{missing.join(', ')}" if missing.any?
      end

      def refuse_late_changes(should)
        fixed = should.keys.select do |name|
          type_definition.behaviour(name) == :init_only && should[name] != rsapi_current_state[name]
        end
        return if fixed.empty? || Puppet[:strict] == :off

        message = "#{fixed.join(', ')} can be set only when the resource is created"
        raise ResourceError, message if Puppet[:strict] == :error

        warning(message)
      end
    end
  end
end
