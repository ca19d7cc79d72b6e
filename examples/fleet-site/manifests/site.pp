# Each node's files go below its fact 'scratch', a folder that examples/fleet makes and removes.
node default {
  include profile::base
  include "profile::${facts['role']}"
}
