# frozen_string_literal: true

# Modules take its attributes, such as Puppet::Type::File::Owner, as parents for their own.
Puppet::Type.type(:file)
