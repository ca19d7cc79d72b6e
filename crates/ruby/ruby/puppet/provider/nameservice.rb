# frozen_string_literal: true

require 'puppet/provider'

module Puppet
  class Provider
    # The parent of providers that read users or groups from the C library, and change them with programs. A child
    # gives the words for those, in `addcmd`, `modifycmd` and `deletecmd`.
    class NameService < Provider
      autoload :ObjectAdd, 'puppet/provider/nameservice/objectadd'

      class << self
        # Neither options nor checks are inherited.
        def initvars
          super
          @options = {}
          @checks = {}
        end

        # A property's `flag`, its `method` in an entry of Etc, and code to `munge` or `unmunge` it.
        def options(property, given)
          @options[property] = @options[property].to_h.merge(given)
        end

        def option(property, name)
          @options.dig(property.to_sym, name)
        end

        def verify(property, complaint, &test)
          @checks[property.to_sym] = [complaint, test]
        end

        def validate(property, value)
          complaint, test = @checks[property.to_sym]
          raise ArgumentError, "#{value} is not allowed: #{complaint}" if test && !test.call(value)
        end

        def resource_type=(type)
          super
          (type.validproperties - [:ensure]).each do |name|
            define_method(name) { get(name) || :absent } unless method_defined?(name)
            define_method(:"#{name}=") { |value| set(name, value) } unless method_defined?(:"#{name}=")
          end
        end

        # As in `getgrnam` and `getpwnam`.
        def section
          resource_type.name == :group ? 'gr' : 'pw'
        end

        def instances
          names = []
          Etc.public_send(section == 'gr' ? :group : :passwd) { |entry| names << entry.name }
          names.map { |name| new(name: name, ensure: :present) }
        end
      end

      # Modules' providers use these instance variables by name.
      def initialize(given)
        super
        @custom_environment = {}
        @canonical_name = given[:name]
      end

      def exists?
        !getinfo(true).nil?
      end

      def ensure
        exists? ? :present : :absent
      end

      def create
        return if exists?

        change_account(addcmd)
        aging = passcmd if feature?(:manages_password_age)
        change_account(aging) if aging
      end

      def delete
        change_account(deletecmd) if exists?
      end

      def get(property)
        properties = getinfo(false)
        unmunge(property, properties[property]) if properties
      end

      def set(property, value)
        self.class.validate(property, value)
        change_account(modifycmd(property, munge(property, value)), property)
      end

      %i[munge unmunge].each do |direction|
        define_method(direction) do |property, value|
          code = self.class.option(property, direction)
          code ? code.call(value) : value
        end
      end

      def getinfo(refresh)
        @objectinfo = account_entry if refresh || @objectinfo.nil?
        info2hash(@objectinfo) if @objectinfo
      end

      def info2hash(entry)
        readable = self.class.resource_type.validproperties.select { |name| entry.respond_to?(posixmethod(name)) }
        readable.to_h { |name| [name, entry.public_send(posixmethod(name))] }
      end

      def groups
        Util::POSIX.groups_of(resource[:name]).join(',')
      end

      def has_sensitive_data?(_property = nil)
        false
      end

      private

      def account_entry
        raise Error, "a module's provider cannot build on a built-in one's forcelocal" if resource&.forcelocal?

        Etc.public_send(:"get#{self.class.section}nam", @canonical_name)
      rescue ArgumentError
        nil
      end

      def change_account(words, property = nil)
        execute(words, failonfail: true, combine: true, custom_environment: @custom_environment,
                       sensitive: has_sensitive_data?(property))
      end
    end
  end
end
