# frozen_string_literal: true

# Lists, inside a lab machine, the methods of the real Puppet's providers, apart from those that every provider has.
#
#   ruby inner_methods.rb TYPE/PROVIDER...
#
# Each line is such a pair, and then the names of its methods. Those of its class begin with a dot.

require 'puppet'

def names_between(owner, base)
  layers = owner.ancestors.take_while { |layer| layer != base }.grep(Class)
  layers.flat_map { |layer| layer.instance_methods(false) + layer.private_instance_methods(false) }.uniq
end

Puppet.initialize_settings(['--confdir=/tmp/etc', '--vardir=/tmp/var'])
Puppet.push_context(current_environment: Puppet::Node::Environment.create(:lab, Dir['/usr/share/puppet/*modules']))
ARGV.each do |pair|
  type, name = pair.split('/')
  provider = Puppet::Type.type(type).provider(name)
  of_class = names_between(provider.singleton_class, Puppet::Provider.singleton_class).map { |each| ".#{each}" }
  puts [pair, *names_between(provider, Puppet::Provider).sort, *of_class.sort].join(' ')
end
