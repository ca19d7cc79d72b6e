# frozen_string_literal: true

# Bunraku's own implementation of the classes of Bolt that functions of plans are written against. Bunraku keeps all
# state: these ask it through `bolt/bridge`.

require 'bunraku/rich_values'
require 'bolt/version'
require 'bolt/bridge'
require 'bolt/error'
require 'bolt/logger'
require 'bolt/util'
require 'bolt/target'
require 'bolt/result'
require 'bolt/apply_result'
require 'bolt/container_result'
require 'bolt/result_set'
require 'bolt/resource_instance'
require 'bolt/task'
require 'bolt/inventory'
require 'bolt/executor'
require 'bolt/puppetdb'
require 'bolt/project'
require 'bolt/pal'
