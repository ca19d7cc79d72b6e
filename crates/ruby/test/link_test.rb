# frozen_string_literal: true

require_relative 'helper'
require 'socket'

# The protocol, with a real host in another process. The test plays Bunraku.
class LinkTest < HostTest
  def setup
    super
    @socket, theirs = UNIXSocket.pair
    @host = Process.spawn(RbConfig.ruby, '--disable-gems', "#{SOURCES}/boot.rb", in: theirs)
    theirs.close
    transmit(FIRST_FEATURES.map { |feature| [feature, File.read("#{SOURCES}/#{feature}.rb")] })
    assert_equal ['ok', nil], request('process.start', false, 'production', {}, [], false)
  end

  def teardown
    @socket.close
    assert_predicate Process.wait2(@host).last, :success?
    super
  end

  def transmit(message)
    bytes = Marshal.dump(message)
    @socket.write([bytes.bytesize, bytes].pack('Na*'))
  end

  # The next message that is not a question with a standing answer.
  def receive
    message = Marshal.load(@socket.read(@socket.read(4).unpack1('N')))
    kind, question, arguments = message
    return message unless kind == 'call' && FakeBunraku::STANDING_ANSWERS.key?(question)

    exchange(['ok', FakeBunraku::STANDING_ANSWERS[question].call(*arguments)])
  end

  def exchange(message)
    transmit(message)
    receive
  end

  def request(name, *arguments)
    exchange(['call', name, arguments])
  end

  def render(code)
    request('templates.render', '/site/a.erb', "<%= #{code} %>", 0, {})
  end

  def test_a_request_is_served_while_a_question_waits
    assert_equal ['call', 'scope.variable', [0, 'x']], render("scope['x']")
    assert_equal ['ok', ['2', {}]], render('1 + 1')
    assert_equal ['ok', ['answer', {}]], exchange(['ok', ['answer', nil]])
  end

  def test_an_exception_names_its_place_and_leaves_the_host_alive
    report = { 'message' => 'no', 'file' => '/site/a.erb', 'line' => 2, 'hint' => nil }
    assert_equal ['error', report], render("1\nraise 'no'")
    assert_equal 'the plugin called exit(3)', render('exit 3').last['message']
  end

  def test_a_missing_method_does_not_show_its_receiver
    assert_match(/nope' for an instance of String\z/, render("'secret'.nope").last['message'])
  end

  def test_a_missing_interface_gets_a_hint
    assert_match(/plugin interfaces/, render('Puppet::Util.nope').last['hint'])
  end

  def test_an_error_of_bunraku_comes_back_as_its_token
    render("scope['x']")
    assert_equal ['error', { 'token' => 7 }], exchange(['error', 'Puppet::ParseError', 'unknown', 7])
  end

  def test_a_throw_through_a_question_ends_both_calls
    render("catch(:out) { scope.call_function('each', [[1]]) { throw :out, 'thrown' } }")
    assert_match(/left by throw/, request('functions.call_block', 0, [1]).last['message'])
    assert_equal ['ok', ['thrown', {}]], exchange(['error', 'Puppet::ParseError', 'ended', 1])
  end

  def test_debug_messages_are_dropped_unless_someone_reads_them
    assert_equal ['log', 'warning', 'loud', ''], render("Puppet.debug('quiet'); Puppet.warning('loud')")
    assert_equal ['ok', ['', {}]], receive
  end

  def test_a_forked_plugin_cannot_use_the_socket
    code = "Process.wait2(fork { (scope['x'] rescue exit!(5)) }).last.exitstatus"
    assert_equal ['ok', ['5', {}]], render(code)
  end
end
