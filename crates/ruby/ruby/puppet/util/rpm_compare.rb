# frozen_string_literal: true

module Puppet
  module Util
    # Orders the versions of RPM packages.
    module RpmCompare
      ARCH_REGEX = /\.(?:noarch|i[3-6]86|x86_64|aarch64|armv\w+|ppc\w*|s390x?|riscv64|src)\z/.freeze

      def rpmvercmp(left, right)
        Package::Version::Rpm.segments(left) <=> Package::Version::Rpm.segments(right)
      end

      def rpm_parse_evr(text)
        epoch, version, release = Package::Version::Rpm::FORM.match(text.sub(ARCH_REGEX, ''))&.captures
        { epoch: epoch&.to_i&.to_s, version: version, release: release, arch: text[ARCH_REGEX] }
      end

      # An epoch or a release counts only if `wanted` has one.
      def rpm_compare_evr(wanted, installed)
        wanted, installed = [wanted, installed].map { |text| rpm_parse_evr(text) }
        installed[:epoch] ||= '0'
        parts = %i[epoch version release].select { |part| wanted[part] }
        parts.map { |part| rpmvercmp(wanted[part], installed[part].to_s) }.find(&:nonzero?) || 0
      end
    end
  end
end
