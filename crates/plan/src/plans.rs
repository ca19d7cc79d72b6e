//! Finds, describes and runs plans.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use bunraku_base::{Result, Source, Str, error};
use bunraku_compiler::Compiler;
use bunraku_syntax::ast::{Definition, DefinitionKind, Expr, Program};
use bunraku_syntax::{Options, parse_manifest};
use bunraku_value::{Hash, Type, Value, hash};

use crate::functions::Context;
use crate::{Event, Failure, Fallible, Session, yaml_plans};

const EXTENSIONS: [&str; 2] = ["pp", "yaml"];

pub struct Plan {
    definition: Arc<Definition>,
    /// The comment above it, without the `#` signs.
    comment: Vec<String>,
    module: Str,
}

impl Session {
    pub fn plan(&self, name: &str) -> Fallible<Plan> {
        let name = bunraku_base::names::canonical(name);
        let (module, inner) = name.split_once("::").unwrap_or((&name, "init"));
        let root = self.for_plans.modules().root(module).filter(|_| {
            inner
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte))
        });
        let files = root.into_iter().flat_map(|root| {
            EXTENSIONS.map(|extension| {
                (
                    root,
                    root.join("plans")
                        .join(inner.replace("::", "/"))
                        .with_extension(extension),
                )
            })
        });
        let Some((root, file)) = files.into_iter().find(|(_, file)| file.is_file()) else {
            return Err(Failure::of(
                "bolt/unknown-plan",
                error!("there is no plan '{name}'")
                    .suggest(&name, self.plan_names())
                    .hint("'plan show' lists them"),
            ));
        };
        let mut source = Source::read(&file)?;
        if file
            .extension()
            .is_some_and(|extension| extension == "yaml")
        {
            source = yaml_plans::translate(&name, &source)
                .map_err(|error| Failure::of("bolt/invalid-plan", error.context(file.display())))?;
        }
        let parsed = parse_manifest(
            &source,
            Options {
                strict: self.for_plans.options.strict,
                tasks: true,
            },
        )?;
        parsed
            .warnings
            .into_iter()
            .for_each(|warning| self.log.warn(warning));
        match (parsed.tree.definitions.as_slice(), parsed.tree.body.len()) {
            ([only], 1) if matches!(only.kind, DefinitionKind::Plan) && only.name == name => {
                Ok(Plan {
                    definition: only.clone(),
                    comment: comment_above(&parsed.tree, only),
                    module: root.to_string_lossy().as_ref().into(),
                })
            }
            _ => Err(error!(
                "{} must define the plan '{name}', and nothing else",
                file.display()
            )
            .into()),
        }
    }

    pub fn plan_names(&self) -> Vec<Str> {
        let in_module = |(module, root): (&Str, &Path)| {
            let folder = root.join("plans");
            let pattern = format!("{}/**/*", glob::Pattern::escape(&folder.to_string_lossy()));
            let files = glob::glob(&pattern)
                .into_iter()
                .flatten()
                .flatten()
                .filter(|file| {
                    file.extension()
                        .is_some_and(|own| EXTENSIONS.iter().any(|each| own == *each))
                });
            let inner = files.filter_map(|file| {
                Some(
                    file.with_extension("")
                        .strip_prefix(&folder)
                        .ok()?
                        .to_str()?
                        .replace('/', "::"),
                )
            });
            inner
                .map(|inner| {
                    if inner == "init" {
                        module.clone()
                    } else {
                        format!("{module}::{inner}").into()
                    }
                })
                .collect::<Vec<_>>()
        };
        let mut names: Vec<_> = self
            .for_plans
            .modules()
            .iter()
            .flat_map(in_module)
            .collect();
        names.sort();
        names.dedup();
        names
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

    pub fn has_parameter(&self, name: &str) -> bool {
        self.definition
            .parameters
            .iter()
            .any(|parameter| parameter.name == name)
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

    /// The text of each tag that starts with these words, with the indented lines after it.
    fn tag(&self, words: &str) -> Option<String> {
        let rest_of = |line: &str| {
            let line = line
                .split_once(" [")
                .and_then(|(tag, rest)| Some(format!("{tag}{}", rest.split_once(']')?.1)))
                .filter(|_| line.starts_with("@param ["))
                .unwrap_or(line.into());
            line.strip_prefix(words)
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
        Some(
            [first.trim()]
                .into_iter()
                .chain(more)
                .collect::<Vec<_>>()
                .join("\n")
                .trim()
                .to_owned(),
        )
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
            about.make_mut().extend(
                parameter
                    .default
                    .as_ref()
                    .map(|default| ("default_value".into(), self.text_of(default).into())),
            );
            about.make_mut().extend(
                self.tag(&format!("@param {}", parameter.name))
                    .filter(|text| !text.is_empty())
                    .map(|text| ("description".into(), text.into())),
            );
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
            "name" => self.name(), "description" => summary.clone().or(prose.clone()), "parameters" => parameters.collect::<Hash>(),
            "private" => self.is_private(), "summary" => summary, "docstring" => prose, "module_dir" => &self.module,
        }
    }

    /// Runs it in `compiler`, which [`Session::compiler`] made.
    pub fn run(&self, compiler: &mut Compiler, arguments: &Hash) -> Fallible<Value> {
        let context = Context::of(compiler)?;
        let start = Instant::now();
        let tell = |event| (!context.is_quiet).then(|| context.session.operator.tell(event));
        tell(Event::PlanStarted(self.name()));
        let result = compiler
            .run_plan(&self.definition, arguments)
            .map_err(|error| Failure::caught(compiler, error));
        tell(Event::PlanFinished(self.name(), start.elapsed()));
        result
    }
}
