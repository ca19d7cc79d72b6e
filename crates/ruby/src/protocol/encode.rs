//! Requests as the wire has them. The name `file.method` is that of a handler in
//! `ruby/bunraku/handlers/`, and the fields are its arguments.

use std::path::Path;

use bunraku_value::{Hash, Value};

use super::{Generation, Request, Step};

pub(super) fn list<const N: usize>(fields: [Value; N]) -> Value {
    Vec::from(fields).into()
}

pub(super) fn path_value(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}

/// An array of fields of any types that make a value.
macro_rules! fields {
    ($($field:expr),* $(,)?) => { vec![$(Value::from($field)),*] };
}

impl Request<'_> {
    /// The handler's name, and its arguments. Arrays and hashes in them are shared, not copied.
    pub(crate) fn encode(self) -> (&'static str, Vec<Value>) {
        match self {
            Self::Start {
                logs_debug,
                environment,
                modules,
                load_path,
                is_watched,
            } => {
                let modules: Hash = modules
                    .iter()
                    .map(|(name, root)| (name, path_value(root)))
                    .collect();
                let load_path: Value = load_path.iter().map(|path| path_value(path)).collect();
                (
                    "process.start",
                    fields![logs_debug, environment, modules, load_path, is_watched],
                )
            }

            Self::EndWork { unloads_functions } => ("process.end_work", fields![unloads_functions]),

            Self::Now => ("process.now", fields![]),
            Self::WatchPatches => ("process.watch_patches", fields![]),
            Self::DescribeFunction(function) => {
                let file = path_value(function.file);
                ("functions.describe", fields![function.name, file])
            }
            Self::CallFunction {
                function,
                dispatch,
                arguments,
                scope,
                lambda,
            } => {
                let arguments = Value::from_iter(arguments);
                (
                    "functions.call",
                    fields![function, dispatch, arguments, scope, lambda],
                )
            }
            Self::CallLegacyFunction {
                function,
                arguments,
                scope,
            } => {
                let file = path_value(function.file);
                (
                    "functions.call_legacy",
                    fields![function.name, file, arguments.to_vec(), scope],
                )
            }
            Self::CallBlock { id, arguments } => {
                ("functions.call_block", fields![id, arguments.to_vec()])
            }
            Self::AskBackend {
                function,
                key,
                places,
                scope,
                stop_at_first,
                is_explaining,
            } => {
                // The key goes as the list of the arguments that stand before the options.
                let key = Value::from_iter(key);
                let places = Value::from_iter(places);
                let flags = fields![stop_at_first, is_explaining];
                ("hiera.ask", fields![function, key, places, scope, flags])
            }
            Self::BackendFileData {
                function,
                key,
                place,
                path,
            } => {
                let key = Value::from_iter(key);
                ("hiera.file_data", fields![function, key, place, path])
            }
            Self::HasFileExists => ("functions.file_exists_method?", fields![]),
            Self::RenderTemplate {
                file,
                text,
                scope,
                variables,
            } => {
                let file = file.map(path_value);
                let variables = Hash::from_iter(variables);
                ("templates.render", fields![file, text, scope, variables])
            }
            Self::TypeSchema { name, lists_files } => ("types.schema", fields![name, lists_files]),
            Self::TypeRefusals { name, resources } => {
                let resources: Value = resources.iter().cloned().collect();
                ("types.refusals", fields![name, resources])
            }
            Self::DataTypeInterface(data_type) => {
                let file = path_value(data_type.file);
                ("data_types.interface", fields![data_type.name, file])
            }
            Self::InvokeMethod {
                object,
                method,
                arguments,
            } => (
                "data_types.invoke",
                fields![object.clone(), method, arguments.to_vec()],
            ),

            Self::StartFacts { external, limit } => {
                let seconds = limit.map(|limit| limit.as_secs_f64());
                ("facts.start", fields![external, seconds])
            }
            Self::LoadFactFile(file) => ("facts.load_file", fields![path_value(file)]),
            Self::FactNames => ("facts.names", fields![]),
            Self::FactValue(name) => ("facts.value", fields![name.clone()]),

            Self::StartResources { path } => ("resources.start", fields![path]),
            Self::ForgetListing => ("resources.forget_listing", fields![]),
            Self::PropertyNames(type_name) => ("resources.property_names", fields![type_name]),
            Self::Instances(type_name) => ("resources.existing", fields![type_name]),
            Self::FinishType(type_name) => ("resources.finish", fields![type_name]),
            Self::BuildResource(resource) => ("resources.build", fields![resource]),
            Self::BuildProvider(resource) => ("resources.build_provided", fields![resource]),
            Self::Generate { handle, when } => {
                let method = match when {
                    Generation::Generate => "generate",
                    Generation::EvalGenerate => "eval_generate",
                };
                ("resources.generate", fields![handle, method])
            }
            Self::Step { handle, step } => {
                let mut fields = fields![handle];
                fields.extend(step.encode());
                ("resources.step", fields)
            }

            Self::RunPuppetfile { path, text } => ("puppetfile.run", fields![path, text]),
            Self::LoadProcessor(name) => ("reports.check", fields![name]),
            Self::ProcessReport {
                processor,
                report,
                yaml,
            } => ("reports.process", fields![processor, report.clone(), yaml]),
        }
    }
}

impl Step<'_> {
    /// The name of a method of `Bunraku::Applied`, then its arguments.
    fn encode(self) -> Vec<Value> {
        match self {
            Self::Autorelations => fields!["automatic"],
            Self::Suitability => fields!["obstacle"],
            Self::Properties => fields!["properties"],
            Self::Retrieve(property) => fields!["retrieve", property],
            Self::InSync(property) => fields!["in_sync", property],
            Self::Undisturbed { property, left } => fields!["undisturbed", property, left.clone()],
            Self::Announce(property) => fields!["announce", property],
            Self::Sync(property) => fields!["sync", property],
            Self::Flush => fields!["flush"],
            Self::Refresh => fields!["refresh"],
            Self::CallProvider { method, arguments } => fields!["call", method, arguments.to_vec()],
        }
    }
}
