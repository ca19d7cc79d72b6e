# frozen_string_literal: true

module Puppet
  class Type
    # What a resource is and does in a run.
    module Lifecycle
      def type
        self.class.name
      end

      def ref
        "#{Resource.capitalize(type)}[#{title}]"
      end
      alias to_s ref
      alias inspect ref
      def path
        "/#{ref}"
      end

      def pathbuilder
        [ref]
      end

      def to_bunraku
        ['reference', Resource.capitalize(type), title.to_s, true]
      end

      def isomorphic?
        self.class.isomorphic?
      end

      def self_refresh?
        self.class.self_refresh?
      end

      def depthfirst?
        false
      end

      def virtual?
        false
      end

      def exported?
        false
      end

      def appliable_to_host?
        true
      end

      def builtin_type?
        true
      end

      def managed?
        @managed ||= properties.any? { |each| each.should && !each.class.unmanaged }
      end

      def deleting?
        should(:ensure) == :absent
      end

      def present?(values)
        values[:ensure] != :absent
      end

      def noop?
        self[:noop].nil? ? Puppet[:noop] : self[:noop]
      end
      alias noop noop?
      def purging
        @purging = true
      end

      def purging?
        @purging == true
      end

      def log(message)
        send_log(self[:loglevel] || :notice, message)
      end

      def tags
        @tags | Array(self[:tag]) | [type.to_s]
      end

      def tag(*names)
        @tags |= names.flatten.map { |name| name.to_s.downcase }
      end

      def tagged?(*names)
        names.flatten.any? { |name| tags.include?(name.to_s.downcase) }
      end

      def pre_run_check
        nil
      end

      def finish
        nil
      end

      def ancestors
        []
      end

      # A type may add edges of its own to these. Those of the blocks of `autorequire` and its kin are found apart.
      %i[autorequire autobefore autosubscribe autonotify].each { |kind| define_method(kind) { |_catalog = nil| [] } }
      def flush
        (provider.flush if provider.respond_to?(:flush))
      end

      def currentpropvalues
        retrieve_resource.parameters.transform_keys { |name| property(name) }
      end

      # Without a provider as yet, it takes the default as soon as there is one.
      def suitable?
        return true unless self.class.paramclass(:provider)
        return provider.class.suitable? if provider

        default = self.class.defaultprovider
        self.provider = default.name if default
        !default.nil?
      end

      # If the resource is absent, so is each of its properties.
      def retrieve
        found = Resource.new(type.to_s, title)
        ensured = property(:ensure)
        ensured ||= newattr(:ensure) if self.class.needs_ensure_retrieved && self.class.validproperty?(:ensure)
        found[:ensure] = ensured.retrieve if ensured
        (properties - [ensured]).each do |each|
          found[each.name] = found[:ensure] == :absent ? :absent : each.retrieve
        end
        found
      end

      def retrieve_resource
        found = retrieve
        return found if found.is_a?(Resource)

        values = found.to_h.transform_keys { |key| key.is_a?(Parameter) ? key.name : key }
        Resource.new(type.to_s, title, parameters: values)
      end

      def to_resource
        found = retrieve_resource
        to_hash.each { |name, value| found[name] = value unless property(name) }
        found
      end

      private

      def log_source
        path
      end
    end
  end
end
