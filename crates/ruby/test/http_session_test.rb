# frozen_string_literal: true

require_relative 'helper'

# How a plugin finds the services of its Puppet server.
class HttpSessionTest < HostTest
  Answer = Struct.new(:success?, :body, :reason)

  # Answers for the host `up` alone.
  class Client < Array
    def get(url, **)
      push(url.to_s)
      Answer.new(url.host == 'up', 'text', 'not here')
    end
  end

  def with_settings(values)
    values = { server: 'up', serverport: 8140, ca_server: 'ca', ca_port: 8141, server_list: [] }.merge(values)
    values.each { |name, value| Puppet[name] = value }
    client = Client.new
    yield Puppet::HTTP::Session.new(client), client
  end

  def test_each_service_has_its_own_settings
    with_settings({}) do |session, client|
      assert_equal 'https://up:8140/puppet/v3/node/a%20b', session.route_to(:puppet).with_base_url('/node/a b').to_s
      assert_fails(Puppet::HTTP::ResponseError, 'not here') { session.route_to(:ca).get_certificate('ann') }
      session.route_to(:fileserver).get_file_content(path: '/modules/m/f', environment: 'e') { assert_equal 'text', _1 }
      assert_equal %w[https://ca:8141/puppet-ca/v1/certificate/ann https://up:8140/puppet/v3/file_content/modules/m/f],
                   client
    end
  end

  def test_the_first_listed_server_that_runs_is_taken
    with_settings(server: 'puppet', server_list: [%w[down], %w[up 443]]) do |session|
      assert_equal 'https://up/puppet/v3', session.route_to(:puppet).url.to_s
      assert_equal 'ca', session.route_to(:ca).url.host
    end
    with_settings(server_list: 'down') do |session|
      assert_fails(Puppet::HTTP::RouteError, 'server_list') { session.route_to(:puppet) }
    end
  end
end
