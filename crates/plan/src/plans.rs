//! Finds, describes and runs plans.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use bunraku_base::{Result, Source, Str, bail, error};
use bunraku_compiler::function::Compile;
use bunraku_compiler::{Compiler, Flow};
use bunraku_syntax::ast::{Definition, DefinitionKind, Expr, Program};
use bunraku_syntax::{Options, parse_manifest};
use bunraku_value::{Hash, Type, Value, hash, yaml};

use crate::functions::Context;
use crate::module_files::has_extension;
use crate::{Event, Failure, Fallible, Session, yaml_plans};

const EXTENSIONS: [&str; 2] = ["pp", "yaml"];

/// A plan that has been found and parsed.
pub struct Plan {
    definition: Arc<Definition>,
    /// The comment above it, without the `#` signs.
    comment: Vec<String>,
    /// The folder of its module.
    module: Str,
    /// The `parameters` of a plan in YAML, as they are written there.
    yaml_parameters: Value,
}

impl Session {
    pub fn plan(&self, name: &str) -> Fallible<Plan> {
        let name = bunraku_base::names::canonical(name);
        let Some((root, file)) = self.plan_file(&name) else {
            return Err(self.unknown_plan(&name));
        };
        let mut source = Source::read(&file)?;
        let mut yaml_parameters = Value::Undef;
        if has_extension(&file, &["yaml"]) {
            let written = yaml::parse(source.text(), source.name())?;
            yaml_parameters = written.get("parameters").cloned().into();
            source = translated(&name, &source)?;
        }
        let parsed = parse_manifest(&source, self.syntax_of_plans())?;
        for warning in parsed.warnings {
            self.log.warn(warning);
        }
        match (parsed.tree.definitions.as_slice(), parsed.tree.body.len()) {
            ([only], 1) if matches!(only.kind, DefinitionKind::Plan) && only.name == name => {
                Ok(Plan {
                    definition: only.clone(),
                    comment: comment_above(&parsed.tree, only),
                    module: root.to_string_lossy().as_ref().into(),
                    yaml_parameters,
                })
            }
            _ => bail!(
                "{} must define the plan '{name}', and nothing else",
                file.display()
            ),
        }
    }

    fn syntax_of_plans(&self) -> Options {
        Options {
            strict: self.for_plans.options.strict,
            tasks: true,
        }
    }

    fn unknown_plan(&self, name: &str) -> Failure {
        let error = error!("there is no plan '{name}'")
            .suggest(name, self.plan_names())
            .hint("'plan show' lists them");
        let module = name.split("::").next().unwrap_or_default();
        Failure::of("bolt/unknown-plan", self.explain_absence(error, module))
    }

    /// The Puppet code that runs for a YAML plan, which is given by its file or its name.
    pub fn convert_plan(&self, given: &str) -> Fallible<String> {
        let (name, file) = if Path::new(given).is_file() {
            (self.name_of_plan(Path::new(given))?, given.into())
        } else {
            let name = bunraku_base::names::canonical(given);
            let found = self.plan_file(&name);
            let (_, file) = found.ok_or_else(|| self.unknown_plan(&name))?;
            (name.to_string(), file)
        };
        if !has_extension(&file, &["yaml"]) {
            let message = format!("{} is not a plan in YAML", file.display());
            return Err(Failure::new("bolt/convert-error", message));
        }
        let written = Source::read(&file)?;
        let source = translated(&name, &written)?;
        parse_manifest(&source, self.syntax_of_plans())?;
        Ok(source.text().into())
    }

    /// By the nearest folder `plans` above the file, which need not be on the modulepath.
    fn name_of_plan(&self, file: &Path) -> Fallible<String> {
        let whole = std::path::absolute(file).unwrap_or_else(|_| file.into());
        let name = || {
            let plans = whole.ancestors().find(|folder| folder.ends_with("plans"))?;
            let root = plans.parent()?;
            let module = match self.project.name() {
                Some(name) if root == self.project.folder => name.to_string(),
                _ => root.file_name()?.to_str()?.into(),
            };
            let stem = whole.strip_prefix(plans).ok()?.with_extension("");
            Some(match stem.to_str()? {
                "init" => module,
                inner => format!("{module}::{}", inner.replace('/', "::")),
            })
        };
        name().ok_or_else(|| {
            let error = error!("cannot tell the name of the plan in {}", file.display())
                .hint("put it in the folder 'plans' of a module or a project");
            Failure::of("bolt/modulepath-error", error)
        })
    }

    /// The folder of the plan's module, and its file.
    fn plan_file(&self, name: &str) -> Option<(&Path, PathBuf)> {
        let (module, inner) = name.split_once("::").unwrap_or((name, "init"));
        if !inner
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte))
        {
            return None;
        }
        let root = self.for_plans.modules().root(module)?;
        let stem = root.join("plans").join(inner.replace("::", "/"));
        let files = EXTENSIONS.map(|extension| stem.with_extension(extension));
        Some((root, files.into_iter().find(|file| file.is_file())?))
    }

    pub fn plan_names(&self) -> Vec<Str> {
        self.names_in_modules(|root| plans_in(&root.join("plans")))
    }

    /// Runs a plan in `compiler`, which [`Session::compiler`] made.
    pub fn run_plan(
        self: &Arc<Self>,
        plan: &Plan,
        compiler: &mut Compiler,
        arguments: &Hash,
    ) -> Fallible<Value> {
        Ok(plan.run(&mut compiler.into(), &Context::for_plan(self), arguments)?)
    }
}

fn translated(name: &str, source: &Source) -> Fallible<Arc<Source>> {
    yaml_plans::translate(name, source)
        .map_err(|error| Failure::of("bolt/invalid-plan", error.context(source.name())))
}

/// Their names, without that of the module.
fn plans_in(folder: &Path) -> Vec<String> {
    let pattern = format!("{}/**/*", glob::Pattern::escape(&folder.to_string_lossy()));
    let name_of = |file: PathBuf| {
        let stem = file.with_extension("");
        Some(stem.strip_prefix(folder).ok()?.to_str()?.replace('/', "::"))
    };
    let files = glob::glob(&pattern).into_iter().flatten().flatten();
    files
        .filter(|file| has_extension(file, &EXTENSIONS))
        .filter_map(name_of)
        .collect()
}

/// `@param [Type] name` as `@param name`. Any other line stays as it is.
fn without_type(line: &str) -> String {
    let typed = line.strip_prefix("@param [");
    match typed.and_then(|rest| rest.split_once(']')) {
        Some((_, rest)) => format!("@param{rest}"),
        None => line.into(),
    }
}

fn comment_above(program: &Program, definition: &Definition) -> Vec<String> {
    let before = program
        .comments
        .iter()
        .filter(|comment| comment.end <= definition.span.start);
    let lines = before.map(|comment| {
        program.source.text()[comment.range()]
            .trim_start_matches('#')
            .trim_end()
    });
    lines
        .map(|line| line.strip_prefix(' ').unwrap_or(line).to_owned())
        .collect()
}

impl Plan {
    pub fn name(&self) -> &Str {
        &self.definition.name
    }

    fn has_parameter(&self, name: &str) -> bool {
        self.definition
            .parameters
            .iter()
            .any(|parameter| parameter.name == name)
    }

    /// Gives targets to the parameter `targets`, or to `nodes`.
    pub fn pass_targets(&self, targets: Value, arguments: &mut Hash) -> Result<()> {
        let name = match (self.has_parameter("targets"), self.has_parameter("nodes")) {
            (true, false) => "targets",
            (false, true) => "nodes",
            _ => bail!(
                "to be given targets, the plan {} must have one parameter named 'targets' or \
                 'nodes'",
                self.name()
            ),
        };
        if arguments.insert(name, targets).is_some() {
            bail!("'{name}' of the plan {} is given twice", self.name());
        }
        Ok(())
    }

    pub fn parameter_type(&self, name: &str, compiler: &mut Compiler) -> Result<Option<Type>> {
        let written = self
            .definition
            .parameters
            .iter()
            .find(|parameter| parameter.name == name)
            .and_then(|parameter| parameter.data_type.as_ref());
        written
            .map(|written| compiler.parse_type(self.text_of(written)))
            .transpose()
    }

    fn text_of(&self, expr: &Expr) -> &str {
        &self.definition.source.text()[expr.span.range()]
    }

    /// The text of the first tag that starts with these words, with the indented lines after it.
    fn tag(&self, words: &str) -> Option<String> {
        let rest_of = |line: &str| {
            without_type(line)
                .strip_prefix(words)
                .filter(|rest| rest.is_empty() || rest.starts_with(' '))
                .map(String::from)
        };
        let (start, first) = self
            .comment
            .iter()
            .enumerate()
            .find_map(|(index, line)| Some((index, rest_of(line)?)))?;
        let more = self.comment[start + 1..]
            .iter()
            .take_while(|line| line.starts_with(' '))
            .map(|line| line.trim());
        let lines: Vec<_> = [first.trim()].into_iter().chain(more).collect();
        Some(lines.join("\n").trim().to_owned())
    }

    pub fn is_private(&self) -> bool {
        self.tag("@api").as_deref() == Some("private")
            || self.tag("@private").as_deref() == Some("true")
    }

    /// What `plan show` prints.
    pub fn describe(&self) -> Hash {
        let parameters = self.definition.parameters.iter().map(|parameter| {
            let data_type = parameter
                .data_type
                .as_ref()
                .map_or("Any", |written| self.text_of(written));
            let mut about =
                hash! { "type" => data_type, "sensitive" => data_type.starts_with("Sensitive") };
            let in_yaml = self.yaml_parameters.get(&parameter.name);
            if let Some(default) = in_yaml.and_then(|about| about.get("default")) {
                about.insert("default_value", default.clone());
            } else if let Some(default) = &parameter.default {
                about.insert("default_value", self.text_of(default));
            }
            if let Some(text) = self.tag(&format!("@param {}", parameter.name))
                && !text.is_empty()
            {
                about.insert("description", text);
            }
            (&parameter.name, about)
        });
        let prose: Vec<_> = self
            .comment
            .iter()
            .filter(|line| !line.starts_with(['@', ' ']))
            .map(String::as_str)
            .collect();
        let prose = Some(prose.join("\n").trim().to_owned()).filter(|prose| !prose.is_empty());
        let summary = self.tag("@summary");
        hash! {
            "name" => self.name(),
            "description" => summary.clone().or(prose.clone()),
            "parameters" => parameters.collect::<Hash>(),
            "private" => self.is_private(),
            "summary" => summary,
            "docstring" => prose,
            "module_dir" => &self.module,
        }
    }

    /// `context` must be the extension of `compile`.
    pub(crate) fn run(
        &self,
        compile: &mut Compile<'_>,
        context: &Context,
        arguments: &Hash,
    ) -> Flow<Value> {
        let tell = |event| {
            if !context.is_quiet {
                context.session.operator.tell(event);
            }
        };
        let start = Instant::now();
        tell(Event::PlanStarted(self.name()));
        let result = compile.run_plan(&self.definition, arguments);
        tell(Event::PlanFinished(self.name(), start.elapsed()));
        result
    }
}
