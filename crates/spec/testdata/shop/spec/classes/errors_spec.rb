require 'spec_helper'

describe 'shop' do
  {
    { port: '80' } => "Class[Shop]: parameter 'port' expects a Shop::Port = Integer[1, 65535] value, got String",
    { mode: 644 } => "parameter 'mode' expects a String value, got Integer",
    { ensure: 'gone' } => "parameter 'ensure' expects a match for Enum['absent', 'present'], got 'gone'",
    { password: 'plain' } => "parameter 'password' expects a value of type Undef or Sensitive[String], got String",
    { port: 0, motto: [] } => "got Integer[0, 0]\n  parameter 'motto' expects a String value, got Array",
    { colour: 'red' } => "has no parameter named 'colour'"
  }.each do |parameters, words|
    context "with #{parameters}" do
      let(:params) { parameters }

      it { is_expected.to compile.and_raise_error(Regexp.new(Regexp.escape(words))) }
      it { is_expected.to raise_error(Puppet::PreformattedError, /Error while evaluating a Resource Statement/) }
    end
  end

  {
    'include shop::till' => "Class[Shop::Till]: expects a value for parameter 'owner'",
    'include nowhere' => 'Could not find class ::nowhere',
    'notice($nothing)' => "Evaluation Error: Unknown variable: 'nothing'.",
    "notify { '': }" => 'Evaluation Error: Empty string title',
    "service { 'shop': }" => 'Duplicate declaration: Service[shop] is already declared',
    "notify { 'a': require => File['/none'] }" => "Could not find resource 'File[/none]' in parameter 'require'",
    "shelf { 'top': side => up }" => 'Parameter side failed on Shelf[top]: Invalid value "up". Valid values are left, right.',
    "file { 'relative': }" => 'File paths must be fully qualified',
    "file { '/a': force => maybe }" => 'Parameter force failed on File[/a]',
    "assert_type(Array[String], ['a', 1])" => 'index 1 expects a String value, got Integer',
    'assert_type(Array[String, 1], [])' => 'expects size to be at least 1, got 0',
    "assert_type(Struct[{a => String}], {b => 1})" => "expects a value for key 'a'",
    "assert_type(Struct[{}], {b => 1})" => "unrecognized key 'b'",
    "assert_type(Hash[String, Integer], {b => 'x'})" => "entry 'b' expects an Integer value, got String",
    'assert_type(Variant[String, Array, Hash], 1)' => 'expects a value of type String, Array, or Hash, got Integer',
    "assert_type(Optional[Pattern[/a/]], 'b')" => "expects an undef value or a match for Pattern[/a/], got 'b'",
    "assert_type(Variant[Enum[a], Enum[b]], 'c')" => "expects a match for Enum['a', 'b'], got 'c'"
  }.each do |code, words|
    context "before #{code}" do
      let(:post_condition) { code }

      it { is_expected.not_to compile }
      it { is_expected.to compile.and_raise_error(Regexp.new(Regexp.escape(words))) }
    end
  end

  context 'with a mode that the agent refuses' do
    let(:params) { { mode: '0999' } }

    it { is_expected.to contain_file('configuration').with_mode('0999') }
    it { is_expected.not_to compile }
  end

  ["Service['shop'] -> Package['shop']", "shelf { 'a': folder => '/etc/shop', before => Package['shop'] }"].each do |code|
    context "with a cycle through #{code}" do
      let(:post_condition) { code }

      it { expect { is_expected.to compile }.to raise_error(/dependency cycles found/) }
    end
  end

  context 'when it is not strict' do
    let(:strict_variables) { false }
    let(:post_condition) { 'notice($nothing_at_all)' }

    before { Puppet[:strict] = :warning }

    it 'only warns' do
      is_expected.to compile
      expect(@logs.map(&:message)).to include(/nothing_at_all/)
    end
  end
end
