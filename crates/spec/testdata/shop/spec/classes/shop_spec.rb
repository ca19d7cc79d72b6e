require 'spec_helper'

describe 'shop' do
  it { is_expected.to compile.with_all_deps }
  it { is_expected.to create_class('shop').with_port(80) }
  it { is_expected.to contain_package('shop').only_with(ensure: 'present', before: ['File[/etc/shop]']) }
  it { is_expected.not_to contain_package('shop').only_with_ensure('present') }
  it { is_expected.not_to contain_package('shop-server') }
  it { is_expected.to contain_file('/etc/shop/').with_path('/etc/shop').without_mode }
  it { is_expected.not_to contain_file('/etc/shop/shop.conf') }
  it { is_expected.to contain_file('configuration').with_content(/^port 80$/).without_content(/^port 81/) }
  it { is_expected.to contain_file('configuration').with_mode(->(mode) { mode.end_with?('44') }) }
  it { is_expected.not_to contain_file('configuration').with_mode('0600') }
  it { is_expected.not_to contain_file('configuration').without_owner('root') }
  it { is_expected.to have_resource_count(4) }
  it { is_expected.to have_class_count(1) }
  it { is_expected.to have_file_resource_count(2) }
  it { is_expected.not_to have_service_resource_count(2) }
  it { is_expected.to have_unique_values_for_all('file', 'path') }
  it { is_expected.not_to have_unique_values_for_all('file', 'owner') }
  it { verify_contents(catalogue, 'configuration', ['workers 4', 'motto from the module']) }
  it { expect(catalogue.resource('File[configuration]')[:name]).to eq('/etc/shop/shop.conf') }
  it { expect(catalogue.classes).to include('shop') }

  describe 'relationships' do
    it { is_expected.to contain_package('shop').that_comes_before('File[/etc/shop]') }
    it { is_expected.to contain_file('configuration').that_requires(['File[/etc/shop]', 'Package[shop]']) }
    it { is_expected.to contain_file('configuration').that_notifies('Service[shop]') }
    it { is_expected.to contain_service('shop').that_subscribes_to('File[/etc/shop/shop.conf]') }
    it { is_expected.not_to contain_package('shop').that_notifies('File[/etc/shop]') }
    it { is_expected.not_to contain_service('shop').that_comes_before('Package[shop]') }

    context 'of its class' do
      let(:post_condition) { "notify { 'open': require => Class['shop'] }" }

      it { is_expected.to contain_service('shop').that_comes_before('Notify[open]') }
    end

    context 'of a Ruby type' do
      let(:post_condition) { "shelf { 'top': folder => '/etc/shop' }" }

      it { is_expected.to contain_shelf('top').that_requires('File[/etc/shop]') }
    end
  end

  context 'with a node' do
    let(:node) { 'a.example.test' }
    let(:facts) { { os: { family: 'RedHat' } } }
    let(:trusted_facts) { { pp_role: 'web' } }
    let(:trusted_external_data) { { rack: 7 } }
    let(:node_params) { { 'tier' => 'gold' } }
    let(:environment) { 'staging' }
    let(:pre_condition) do
      'notify { seen: message => [$trusted[extensions][pp_role], $trusted[external][rack], $tier, $environment, ' \
        '$facts[networking][domain]] }'
    end

    it { is_expected.to contain_package('shop-server') }
    it { is_expected.to contain_notify('seen').with_message(['web', 7, 'gold', 'staging', 'example.test']) }
    it { is_expected.not_to contain_notify('shop on a.example.test') }
    it { expect(exported_resources).to contain_notify('shop on a.example.test') }
    it { expect(exported_resources).not_to contain_service('shop') }
  end

  context 'with a secret' do
    let(:params) { { password: sensitive('open $esame') } }

    it { is_expected.to contain_file('/etc/shop/password').with_content(sensitive('open $esame')) }
    it { is_expected.to contain_file('/etc/shop/password').with_content(sensitive(/open/)) }
    it { is_expected.not_to contain_file('/etc/shop/password').with_content('open $esame') }
  end

  context 'with global data' do
    let(:hiera_config) { 'spec/fixtures/hiera/hiera.yaml' }

    it { is_expected.to contain_class('shop').with_port(8443) }
  end

  context "without the module's data" do
    around do |example|
      RSpec.configuration.disable_module_hiera = true
      example.run
      RSpec.configuration.disable_module_hiera = false
    end

    it { is_expected.to contain_class('shop').with_motto('none') }
  end

  describe 'what the spec puts in the place of functions' do
    let(:post_condition) { "notify { 'it': message => #{call} }" }

    context 'with a stub' do
      let(:call) { "shop::price('tea')" }

      it do
        allow(File).to receive(:exist?).and_call_original
        allow(File).to receive(:exist?).with('/prices/tea').and_return(true)
        is_expected.to contain_notify('it').with_message(100)
      end
    end

    context 'with a legacy function of its own' do
      let(:call) { "shop_sign('own')" }

      before { Puppet::Parser::Functions.newfunction(:shop_sign, type: :rvalue) { |_| 'painted over' } }

      it { is_expected.to contain_notify('it').with_message('painted over') }
    end

    context 'without, afterwards' do
      let(:call) { "shop_sign('sign')" }
      let(:node) { 'b.example.test' }

      it { is_expected.to contain_notify('it').with_message('sign of b') }
    end

    context 'with a function in the language' do
      let(:pre_condition) { 'function shop::twice($number) { "two" }' }
      let(:call) { 'shop::twice(1)' }

      it { is_expected.to contain_notify('it').with_message('two') }
    end

    context 'without that, afterwards' do
      let(:call) { "Deferred('abs', [shop::twice(2)])" }

      it { is_expected.to contain_notify('it').with_message(4) }
    end

    %w[Integer String].each do |type|
      context "with an alias for #{type}" do
        let(:pre_condition) { "type Own = #{type}" }
        let(:call) { '1 =~ Own' }

        it { is_expected.to contain_notify('it').with_message(type == 'Integer') }
      end
    end
  end
end
