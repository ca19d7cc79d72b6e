# frozen_string_literal: true

module Puppet
  # Puppet's names for operations on files.
  module FileSystem
    class << self
      %i[
        exist? directory? file? executable? writable? symlink? readlink stat lstat size unlink binread chmod
      ].each do |name|
        define_method(name) { |*arguments| File.public_send(name, *arguments) }
      end

      def assert_path(path)
        pathname(path)
      end

      def compare_stream(path, stream)
        File.open(path, 'rb') { |file| FileUtils.compare_stream(file, stream) }
      end

      def pathname(path)
        Pathname.new(path)
      end

      def path_string(path)
        path.to_s
      end

      def expand_path(path, folder = nil)
        File.expand_path(path, folder)
      end

      def dir(path)
        pathname(path).dirname
      end

      def dir_string(path)
        File.dirname(path)
      end

      def dir_exist?(path)
        directory?(dir(path))
      end

      def dir_mkpath(path)
        mkpath(dir(path))
      end

      def basename(path)
        pathname(path).basename
      end

      def basename_string(path)
        File.basename(path)
      end

      def children(path)
        pathname(path).children
      end

      def mkpath(path)
        FileUtils.mkdir_p(path)
      end

      def touch(path, **options)
        FileUtils.touch(path, **options)
      end

      def symlink(target, path, options = {})
        FileUtils.symlink(target, path, **options)
      end

      def read(path, options = {})
        File.read(path, **options)
      end

      def read_preserve_line_endings(path)
        File.read(path, encoding: 'bom|utf-8')
      end

      def each_line(path, &block)
        File.foreach(path, &block)
      end

      def open(path, permissions, mode, &block)
        File.open(path, mode, permissions, &block)
      end

      def exclusive_create(path, permissions, &block)
        File.open(path, File::CREAT | File::EXCL | File::WRONLY, permissions, &block)
      end

      def exclusive_open(path, permissions, mode = 'r', wait = 300)
        File.open(path, mode, permissions) do |file|
          Timeout.timeout(wait) { file.flock(File::LOCK_EX) }
          yield file
        end
      end

      # The file is wholly old or wholly new, and keeps its owner and permissions.
      def replace_file(path, permissions = nil)
        old = File.stat(path) if File.exist?(path)
        Tempfile.create(".#{File.basename(path)}", File.dirname(path)) do |file|
          yield file
          file.fsync
          file.chown(old.uid, old.gid) if old && Process.euid.zero?
          file.chmod(permissions || old&.mode || 0o640)
          File.rename(file.path, path)
        end
      end
    end
  end
end
