# frozen_string_literal: true

module Puppet
  class Type
    # What a resource is and does in a run.
    module Lifecycle
      def type = self.class.name
      def ref = "#{Resource.capitalize(type)}[#{title}]"
      alias to_s ref
      alias inspect ref
      def path = "/#{ref}"
      def pathbuilder = [ref]
      def to_bunraku = ['reference', Resource.capitalize(type), title.to_s, true]
      def isomorphic? = self.class.isomorphic?
      def self_refresh? = self.class.self_refresh?
      def depthfirst? = false
      def virtual? = false
      def exported? = false
      def appliable_to_host? = true
      def builtin_type? = true
      def managed? = @managed ||= properties.any? { |each| each.should && !each.class.unmanaged }
      def deleting? = should(:ensure) == :absent
      def present?(values) = values[:ensure] != :absent
      def noop? = self[:noop].nil? ? Puppet[:noop] : self[:noop]
      alias noop noop?
      def purging = @purging = true
      def purging? = @purging == true
      def log(message) = send_log(self[:loglevel] || :notice, message)
      def tags = @tags | Array(self[:tag]) | [type.to_s]
      def tag(*names) = @tags |= names.flatten.map { |name| name.to_s.downcase }
      def tagged?(*names) = names.flatten.any? { |name| tags.include?(name.to_s.downcase) }
      def pre_run_check = nil
      def finish = nil
      def flush = (provider.flush if provider.respond_to?(:flush))
      def currentpropvalues = retrieve_resource.parameters.transform_keys { |name| property(name) }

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

      def log_source = path
    end
  end
end
