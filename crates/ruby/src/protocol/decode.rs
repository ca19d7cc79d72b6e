//! Ruby's messages as the wire has them. Each function gives nothing for any other shape.

use bunraku_base::{Diagnostic, Level, Location, Result, Str, error};
use bunraku_value::Value;

use super::shape::{FromRuby, elements, field};
use super::{
    Addressee, CompileQuestion, HostQuestion, Incoming, Question, ResourceQuestion, RunQuestion,
    ScopeQuestion, Topic, TypeQuestion,
};

fn read<T: FromRuby>(value: &Value) -> Option<T> {
    T::from_ruby(value)
}

impl FromRuby for Incoming {
    fn from_ruby(message: &Value) -> Option<Self> {
        let (kind, fields) = elements(message)?.split_first()?;
        Some(match (kind.as_str()?, fields) {
            ("ok", [value]) => Self::Reply(value.clone()),
            ("error", [report]) => match report.get("token") {
                Some(token) => Self::Refused(read(token)?),
                None => Self::Raised(exception(report)?),
            },
            ("log", [level, message, source]) => Self::Log {
                // A plugin may make up a level of its own.
                level: Level::from_name(level.as_str()?).unwrap_or(Level::Notice),
                message: read(message)?,
                source: read(source)?,
            },
            ("call", [Value::Str(name), Value::Array(arguments)]) => {
                Self::Ask(addressed(name, arguments))
            }

            _ => return None,
        })
    }
}

/// The place in Ruby is a second one: the error's own is left for the code that called the plugin.
fn exception(report: &Value) -> Option<Diagnostic> {
    let given = |name| report.get(name).filter(|value| !value.is_undef());
    let mut error = Diagnostic::new(report.get("message")?.to_string());
    error = error.phrased(report.get("message")?);
    if let Some(file) = given("file") {
        let place = Location::Line {
            file: read(file)?,
            // A backtrace that a plugin has set may name any number.
            line: field::<i64>(report, "line")? as u32,
        };
        error = error.related(place, "raised in Ruby");
    }
    if let Some(hint) = given("hint") {
        error = error.hint(hint.as_str()?);
    }
    Some(error)
}

fn addressed(name: &Str, arguments: &[Value]) -> Result<Addressee> {
    question(name, arguments)
        .map(Addressee::Caller)
        .or_else(|| host_question(name, arguments).map(Addressee::Host))
        .ok_or_else(|| error!("a plugin used '{name}' with arguments that it does not take"))
}

/// One for the caller. That about a scope or a resource has its number first.
fn question(name: &Str, arguments: &[Value]) -> Option<Question> {
    let topic = match (name.as_str(), arguments) {
        (_, [scope, rest @ ..]) if let Some(name) = name.strip_prefix("scope.") => {
            Topic::Scope(read(scope)?, scope_question(name, rest)?)
        }
        (_, [resource, rest @ ..]) if let Some(name) = name.strip_prefix("resource.") => {
            Topic::Resource(read(resource)?, resource_question(name, rest)?)
        }
        _ if name.starts_with("suite.") => Topic::Suite(arguments.iter().cloned().collect()),
        ("fact", [name]) => Topic::Fact(read(name)?),
        ("fact.names", []) => Topic::FactNames,
        ("type.parse", [Value::Str(text)]) => Topic::ParseType(text.clone()),
        ("catalog.find", [Value::Str(type_name), Value::Str(title)]) => Topic::FindResource {
            type_name: type_name.clone(),
            title: title.clone(),
        },

        _ => match compile_question(name, arguments) {
            Some(question) => Topic::Compile(question),
            None => Topic::Run(run_question(name, arguments)?),
        },
    };
    let name = name.clone();
    Some(Question { name, topic })
}

fn compile_question(name: &str, arguments: &[Value]) -> Option<CompileQuestion> {
    Some(match (name, arguments) {
        ("lambda.call", [id, Value::Array(arguments)]) => CompileQuestion::CallLambda {
            id: read(id)?,
            arguments: arguments.clone(),
        },
        ("lookup.interpolate", [value]) => CompileQuestion::Interpolate(value.clone()),
        ("lookup.explain", [text]) => CompileQuestion::Explain(read(text)?),
        ("mutated", [changes]) => CompileQuestion::Mutated(read(changes)?),
        ("mutated_strings", [changes]) => CompileQuestion::MutatedStrings(read(changes)?),
        ("function.choose", [Value::Str(function), Value::Array(arguments), block]) => {
            CompileQuestion::ChooseDispatch {
                function: function.clone(),
                arguments: arguments.clone(),
                block: read(block)?,
            }
        }
        ("function.exists", [Value::Str(name)]) => CompileQuestion::FunctionExists(name.clone()),
        ("type.attributes", [Value::Type(object)]) => {
            CompileQuestion::TypeAttributes(object.clone())
        }
        ("patched", [owner, method, file]) => CompileQuestion::Patched {
            owner: read(owner)?,
            method: read(method)?,
            file: read(file)?,
        },
        ("call.place", []) => CompileQuestion::CallPlace,
        ("catalog.resources", []) => CompileQuestion::Resources,
        ("catalog.classes", []) => CompileQuestion::Classes,
        ("catalog.tags", []) => CompileQuestion::Tags,
        ("catalog.node", []) => CompileQuestion::Node,
        _ => return None,
    })
}

fn scope_question(name: &str, arguments: &[Value]) -> Option<ScopeQuestion> {
    Some(match (name, arguments) {
        ("variable", [Value::Str(name)]) => ScopeQuestion::Variable(name.clone()),
        ("assign", [Value::Str(name), value]) => ScopeQuestion::Assign {
            name: name.clone(),
            value: value.clone(),
        },
        ("exists", [Value::Str(name)]) => ScopeQuestion::Exists(name.clone()),
        // The plugin's own argument to `to_hash`, so it may be anything.
        ("variables", [recursive]) => ScopeQuestion::Variables {
            recursive: recursive.as_bool() == Some(true),
        },
        ("source", []) => ScopeQuestion::Source,
        ("resource", []) => ScopeQuestion::Resource,
        ("parent", []) => ScopeQuestion::Parent,
        ("global", []) => ScopeQuestion::Global,
        ("class", [Value::Str(name)]) => ScopeQuestion::Class(name.clone()),
        ("defaults", [Value::Str(type_name)]) => ScopeQuestion::Defaults(type_name.clone()),
        ("set_defaults", [attributes]) => ScopeQuestion::SetDefaults(read(attributes)?),
        ("call", [Value::Str(function), Value::Array(arguments), block]) => ScopeQuestion::Call {
            function: function.clone(),
            arguments: arguments.clone(),
            block: read(block)?,
        },
        _ => return None,
    })
}

fn resource_question(name: &str, arguments: &[Value]) -> Option<ResourceQuestion> {
    Some(match (name, arguments) {
        ("attribute", [Value::Str(name)]) => ResourceQuestion::Attribute(name.clone()),
        ("set", [Value::Str(name), value]) => ResourceQuestion::Set {
            name: name.clone(),
            value: value.clone(),
        },
        ("tagged", [Value::Str(tag)]) => ResourceQuestion::Tagged(tag.clone()),
        ("tag", [tags]) => ResourceQuestion::Tag(tags.clone()),
        ("details", []) => ResourceQuestion::Details,
        _ => return None,
    })
}

fn run_question(name: &str, arguments: &[Value]) -> Option<RunQuestion> {
    Some(match (name, arguments) {
        ("catalog.resources", [known]) => RunQuestion::Resources {
            known: read(known)?,
        },
        ("catalog.declaration", [index]) => RunQuestion::Declaration(read(index)?),
        ("catalog.amend", [index, Value::Str(name), value]) => RunQuestion::Amend {
            index: read(index)?,
            name: name.clone(),
            value: value.clone(),
        },
        ("catalog.resolve", [index, Value::Str(name)]) => RunQuestion::Resolve {
            index: read(index)?,
            name: name.clone(),
        },
        ("catalog.relationships", []) => RunQuestion::Relationships,
        ("schedule.allows", [Value::Str(title)]) => RunQuestion::ScheduleAllows(title.clone()),
        ("run.stop", []) => RunQuestion::Stop,
        ("source.metadata", [Value::Str(source)]) => RunQuestion::SourceMetadata(source.clone()),
        ("source.content", [Value::Str(source)]) => RunQuestion::SourceContent(source.clone()),
        ("file.read", [Value::Str(path)]) => RunQuestion::ReadFile(path.clone()),
        ("file.backup", [Value::Str(path)]) => RunQuestion::BackUpFile(path.clone()),
        ("file.write", [Value::Str(path), content, mode]) if content.as_bytes().is_some() => {
            RunQuestion::WriteFile {
                path: path.clone(),
                content: content.clone(),
                mode: read(mode)?,
            }
        }
        _ => return None,
    })
}

fn host_question(name: &str, arguments: &[Value]) -> Option<HostQuestion> {
    Some(match (name, arguments) {
        ("source", [Value::Str(feature)]) => HostQuestion::Source(feature.clone()),
        ("bytecode", [Value::Str(ruby)]) => HostQuestion::Bytecode(ruby.clone()),
        ("compiled", [Value::Str(feature), binary]) => {
            HostQuestion::Compiled(feature.clone(), binary.clone())
        }
        ("loading", [Value::Str(file)]) => HostQuestion::Loading(file.clone()),
        ("searching", [Value::Str(folder)]) => HostQuestion::Searching(folder.clone()),
        ("setting", [Value::Str(name)]) => HostQuestion::Setting(name.clone()),
        ("setting", [Value::Str(name), Value::Str(section)]) => HostQuestion::SettingInSection {
            name: name.clone(),
            section: section.clone(),
        },
        ("setting.names", []) => HostQuestion::SettingNames,
        ("setting.flags", []) => HostQuestion::SettingFlags,
        ("program", []) => HostQuestion::Program,
        ("version", []) => HostQuestion::PuppetVersion,
        ("shown", [value]) => HostQuestion::Shown(value.clone()),
        ("rich_data", [value]) => HostQuestion::RichData(value.clone()),
        ("type.native", [Value::Str(name)]) => HostQuestion::NativeType(name.clone()),
        ("type.default_provider", [Value::Str(type_name), os, Value::Str(search_path)]) => {
            HostQuestion::DefaultProvider {
                type_name: type_name.clone(),
                os: os.clone(),
                search_path: search_path.clone(),
            }
        }
        ("type.builtin", [Value::Str(name)]) => HostQuestion::BuiltinDataType(name.clone()),
        ("type.of", [value, is_detailed]) => HostQuestion::TypeOf {
            value: value.clone(),
            is_detailed: read(is_detailed)?,
        },
        (_, [Value::Type(subject), rest @ ..]) => {
            HostQuestion::Type(subject.clone(), type_question(name, rest)?)
        }
        _ => return None,
    })
}

fn type_question(name: &str, arguments: &[Value]) -> Option<TypeQuestion> {
    Some(match (name, arguments) {
        ("type.instance", [value]) => TypeQuestion::IsInstance(value.clone()),
        ("type.assignable", [Value::Type(other)]) => TypeQuestion::IsAssignable(other.clone()),
        ("type.mismatch", [value, subject]) => TypeQuestion::Mismatch {
            value: value.clone(),
            subject: read(subject)?,
        },
        ("type.phrases", [Value::Type(actual), subject]) => TypeQuestion::Phrases {
            actual: actual.clone(),
            subject: read(subject)?,
        },
        ("type.resolved", []) => TypeQuestion::Resolved,
        ("type.generalize", []) => TypeQuestion::Generalized,
        ("type.parts", []) => TypeQuestion::Parts,
        ("type.parameterize", parameters) => TypeQuestion::Parameterize(parameters.to_vec()),
        ("type.create", arguments) => TypeQuestion::Create(arguments.to_vec()),
        _ => return None,
    })
}
