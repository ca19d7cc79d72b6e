# frozen_string_literal: true

# The namespace for the helpers of modules.
module PuppetX
end
