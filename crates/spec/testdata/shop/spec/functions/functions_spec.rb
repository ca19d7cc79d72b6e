require 'spec_helper'

describe 'shop::price' do
  it { is_expected.to run.with_params('tea').and_return(3) }
  it { is_expected.not_to run.with_params('tea').and_return(4) }
  it { is_expected.to run.with_params('tea').with_lambda { |price| price * 2 }.and_return(6) }
  it { is_expected.to run.with_params('luck').and_raise_error(KeyError, 'no price for luck') }
  it { is_expected.not_to run.with_params('luck').and_raise_error(ArgumentError) }
  it { is_expected.to run.with_params.and_raise_error(ArgumentError, "'shop::price' expects 1 argument, got none") }
  it { is_expected.to run.with_params(1).and_raise_error(ArgumentError, /parameter 'name' expects a String value/) }
  it { is_expected.to run.with_params('a').with_lambda { |_| 'x' }.and_raise_error(/expects an Integer value, got String/) }

  it 'meets a stub' do
    subject
    expect(File).to receive(:exist?).with('/prices/tea').and_return(true)
    expect(subject.execute('tea')).to eq(100)
  end
end

describe 'shop_sign' do
  let(:node) { 'c.example.test' }

  it { is_expected.to run.with_params('sign').and_return(/of c\z/) }
  it { is_expected.to run.with_params.and_raise_error(ArgumentError, /Wrong number of arguments given \(0 for 1\)/) }

  it 'meets a stub on its scope' do
    allow(scope).to receive(:lookupvar).with('facts').and_return('networking' => { 'hostname' => 'stub' })
    is_expected.to run.with_params('sign').and_return('sign of stub')
  end
end

describe 'shop::twice' do
  it { is_expected.to run.with_params(2).and_return(4) }
  it { is_expected.to run.with_params('2').and_raise_error(ArgumentError, /expects an Integer value, got String/) }
  it { expect(call_function('shop::price', 'milk')).to eq(4) }
end

describe 'create_resources' do
  it 'changes the catalogue' do
    subject.execute('notify', 'made' => { 'message' => 'now' })
    expect(catalogue).to contain_notify('made').with_message('now')
  end
end

describe 'shop::missing' do
  it { is_expected.to be_nil }
end
