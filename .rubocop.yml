AllCops:
  TargetRubyVersion: 2.7
  NewCops: enable
  SuggestExtensions: false
  Include: ['**/*.rb']
  Exclude: ['**/target/**/*', 'crates/*/testdata/**/*']

# The names, parameters and symbols of the plugin interfaces are Puppet's.
Lint/BooleanSymbol: { Enabled: false }
Naming/PredicateName: { Enabled: false }
Naming/AccessorMethodName: { Enabled: false }
Style/OptionalBooleanParameter: { Enabled: false }
Metrics/ParameterLists: { Max: 6, MaxOptionalParameters: 5 }

# So are the lists of methods that a class must have.
Metrics/ClassLength: { Max: 200, CountAsOne: [hash] }
Metrics/ModuleLength: { Max: 200 }

Metrics/AbcSize: { Max: 27 }
Metrics/CyclomaticComplexity: { Max: 11 }
Metrics/PerceivedComplexity: { Max: 11 }
Metrics/MethodLength: { Max: 16 }
# A provider is one block.
Metrics/BlockLength: { AllowedMethods: [provide, create_function, class_eval] }

# A plugin's predicate may give any object, and Bunraku takes only true or false.
Style/IfWithBooleanLiteralBranches: { Enabled: false }
# The only peer is Bunraku, over a private socket.
Security/MarshalLoad: { Enabled: false }
# `%{` starts an interpolation of Hiera's, and `%T` belongs to strftime.
Style/FormatStringToken: { Enabled: false }
