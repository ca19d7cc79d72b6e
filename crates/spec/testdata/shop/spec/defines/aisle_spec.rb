require 'spec_helper'

describe 'shop::aisle' do
  let(:title) { "ann's" }
  let(:pre_condition) { ["notify { 'door': }", nil] }
  let(:params) { { goods: %w[tea $alt], after: ref('Notify', 'door') } }

  it { is_expected.to contain_shop__aisle("ann's").with_goods(%w[tea $alt]) }
  it { is_expected.to contain_notify("aisle ann's").that_requires('Notify[door]') }

  context 'with several titles' do
    let(:title) { %w[a b] }
    let(:params) { { goods: ['tea'], after: :undef } }

    it { is_expected.to have_shop__aisle_resource_count(2) }
  end

  context 'without goods' do
    let(:params) { { goods: [] } }

    it { is_expected.to raise_error(Puppet::Error, /Function Call, the aisle ann's is empty \(file: .*, line: 3/) }
  end
end
