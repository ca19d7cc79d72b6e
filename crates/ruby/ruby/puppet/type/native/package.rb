# frozen_string_literal: true

# Bunraku applies a package by this code only if it has an attribute that a module has added.
Puppet::Type.type(:package).class_eval do
  attrclass(:ensure).class_eval do
    def retrieve
      resource.built_in_provider? ? super : provider.properties[:ensure]
    end

    def insync?(current)
      is_missing = %i[absent purged].include?(current)
      case should
      when :present then !is_missing
      when :absent then is_missing
      when :latest then !is_missing && Array(current).include?(provider.latest)
      else Array(current).include?(should) || (provider.respond_to?(:insync?) && provider.insync?(current))
      end
    end

    def sync
      methods = { absent: :uninstall, purged: :purge, latest: :update, disabled: :disable }
      provider.public_send(methods.fetch(should, :install))
    end

    def event_name
      { present: :package_installed, absent: :package_removed, purged: :package_purged }[should]
    end
  end

  attrclass(:mark).class_eval do
    def retrieve
      resource.built_in_provider? ? super : provider.properties[:mark]
    end

    def sync
      should == :hold ? provider.hold : provider.unhold
    end
  end

  attrclass(:package_settings).define_method(:insync?) { |current| provider.package_settings_insync?(should, current) }

  attrclass(:source).validate { |source| provider.validate_source(source) if provider.respond_to?(:validate_source) }

  autorequire(:file) { [self[:responsefile], self[:adminfile], self[:source]] }

  # In Puppet the name is one of three namevars, and so stays among these.
  def original_parameters
    super.merge(name: self[:name])
  end

  def refresh
    is_wanted = self[:reinstall_on_refresh].to_s == 'true' && !%i[absent purged].include?(self[:ensure])
    provider.reinstall if is_wanted && provider.reinstallable?
  end
end
