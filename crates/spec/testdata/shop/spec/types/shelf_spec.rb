require 'spec_helper'

describe 'shelf' do
  let(:title) { 'top' }

  it { is_expected.to be_valid_type.with_properties(%i[ensure side]).with_parameters(:folder) }
  it { is_expected.to be_valid_type.with_set_attributes(side: 'left') }
  it { expect(be_valid_type.with_properties(:folder).matches?(subject)).to be(false) }
end
