# frozen_string_literal: true

# The program of the Ruby host. Standard input is the socket to Bunraku; every other source comes over it.
Process.setproctitle('bunraku: ruby host')

# These sizes were meant for this process alone.
4.times { |heap| ENV.delete("RUBY_GC_HEAP_#{heap}_INIT_SLOTS") }
ENV.delete('RUBY_GC_MALLOC_LIMIT')

# The socket moves to another descriptor, so that no plugin or child reads it by accident.
f_dupfd = 0
socket = IO.for_fd($stdin.fcntl(f_dupfd, 3), 'r+b')
socket.close_on_exec = true
# Bunraku takes its closing for the end of the process, so Ruby must not close it while it still flushes files.
socket.autoclose = false
$stdin.reopen(File::NULL)
$stdout.sync = true
# Ctrl-C reaches the whole process group, and Bunraku decides what it means.
trap('INT') { nil }

if (RUBY_VERSION.split('.').map(&:to_i) <=> [2, 7]) == -1
  refusal = Marshal.dump(['error', { 'message' => "Ruby #{RUBY_VERSION} is too old".b }])
  socket.write([refusal.bytesize, refusal].pack('Na*'))
  socket.flush
  socket.read
  exit
end

# The first message holds the sources that are needed to ask for the others.
length = socket.read(4).unpack1('N')
Marshal.load(socket.read(length)).each do |feature, source|
  RubyVM::InstructionSequence.compile(source, "<bunraku>/#{feature}.rb").eval
end
Bunraku::Link.run(socket)
