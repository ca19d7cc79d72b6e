require 'spec_helper'

describe 'till.example.test' do
  let(:node) { 'till.example.test' }

  it { is_expected.to contain_notify('till') }
  it { is_expected.not_to contain_class('shop') }
end
