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

      def pathname(path) = Pathname.new(path)
      def path_string(path) = path.to_s
      def expand_path(path, folder = nil) = File.expand_path(path, folder)
      def dir(path) = pathname(path).dirname
      def dir_string(path) = File.dirname(path)
      def dir_exist?(path) = directory?(dir(path))
      def dir_mkpath(path) = mkpath(dir(path))
      def basename(path) = pathname(path).basename
      def basename_string(path) = File.basename(path)
      def children(path) = pathname(path).children
      def mkpath(path) = FileUtils.mkdir_p(path)
      def touch(path, **options) = FileUtils.touch(path, **options)
      def symlink(target, path, options = {}) = FileUtils.symlink(target, path, **options)
      def read(path, options = {}) = File.read(path, **options)
      def read_preserve_line_endings(path) = File.read(path, encoding: 'bom|utf-8')
      def each_line(path, &) = File.foreach(path, &)
      def open(path, permissions, mode, &) = File.open(path, mode, permissions, &)

      def exclusive_create(path, permissions, &)
        File.open(path, File::CREAT | File::EXCL | File::WRONLY, permissions, &)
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
