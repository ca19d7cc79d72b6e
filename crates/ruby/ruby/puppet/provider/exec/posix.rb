# frozen_string_literal: true

Puppet::Type.type(:exec).provide(:posix, parent: Puppet::Provider::Exec)
