RSpec.configure { |rspec| rspec.mock_with :rspec }
require 'puppetlabs_spec_helper/module_spec_helper'

RSpec.configure do |rspec|
  rspec.default_facts = { os: { family: 'Debian' }, networking: { ip: '192.0.2.1' } }
end
