# frozen_string_literal: true

# stdlib's facts ask this type for its default provider.
Puppet::Type.type(:package)
