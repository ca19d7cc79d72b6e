# frozen_string_literal: true

# The program of the Ruby host. Standard input is the socket to Bunraku; every other source comes over it.
abort "Ruby #{RUBY_VERSION} is too old: Bunraku needs 3.1 or later" if (RUBY_VERSION.split('.').map(&:to_i) <=> [3, 1]).negative?

Process.setproctitle('bunraku: ruby host')
f_dupfd = 0
socket = IO.for_fd($stdin.fcntl(f_dupfd, 3), 'r+b')
socket.close_on_exec = true
$stdin.reopen(File::NULL)
$stdout.sync = true
# Ctrl-C reaches the whole process group, and Bunraku decides what it means.
trap('INT') { nil }

Marshal.load(socket.read(socket.read(4).unpack1('N'))).each do |feature, source|
  RubyVM::InstructionSequence.compile(source, "<bunraku>/#{feature}.rb").eval
end
Bunraku::Link.run(socket)
