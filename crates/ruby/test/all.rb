# frozen_string_literal: true

# Runs the unit tests of the Ruby host: `ruby crates/ruby/test/all.rb [-n /NAME/]`. `cargo test` runs it too.

Dir.glob("#{__dir__}/*_test.rb").sort.each { |file| require file }
