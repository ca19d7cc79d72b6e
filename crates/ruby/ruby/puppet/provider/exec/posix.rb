# frozen_string_literal: true

# The usual provider for `exec`, for modules to build on.
Puppet::Type.type(:exec).provide(:posix, parent: Puppet::Provider::Exec)
