//! Evaluates a template.

mod mutation;
mod scope;

use bunraku_base::{Diagnostic, Regex, Str, with_stack};
use bunraku_value::Value;

use crate::ast::{Block, Call, Jump, Method, Node, Program, Target, Variable};
use crate::methods::{self, Send};
use crate::objects::{self, Match, Object};
use crate::{Doubt, Host, Outcome};

const CALL_DEPTH_LIMIT: usize = 500;

pub(crate) type Flow<T = Value> = Result<T, Stop>;

pub(crate) enum Stop {
    /// Ruby must decide, for this reason.
    Unsure(String),
    Failed(Diagnostic),
    Jump(Jump, Value),
}

/// An error of the value crate means that Ruby would raise one too, or knows more.
impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Unsure(error.message().into())
    }
}

pub(crate) fn unsure<T>(reason: impl Into<String>) -> Flow<T> {
    Err(Stop::Unsure(reason.into()))
}

#[derive(Clone, Default)]
struct Slot {
    value: Value,
    is_assigned: bool,
    /// It holds a string that nothing else refers to, which may therefore be changed in place.
    is_private: bool,
}

/// What `$1` reads from.
#[derive(Default)]
pub(crate) enum LastMatch {
    #[default]
    None,
    Found(Match),
    Unknown,
}

pub(crate) struct Run<'r> {
    program: &'r Program,
    pub host: &'r mut dyn Host,
    pub file: Option<&'r str>,
    calls: Vec<(Str, Value)>,
    pub last_match: LastMatch,
    out: String,
    output: Value,
    line: usize,
    depth: usize,
    locals: Vec<Slot>,
    instance_variables: Vec<Slot>,
    defined: Vec<&'r Method>,
    /// The variables that the template has set in its scope, each with its place among the instance variables.
    scope_variables: Vec<(Str, usize)>,
    /// The instance variables that hold a copy of their own, each with the compile's original.
    borrowed: Vec<(usize, Value)>,
    /// The instance variable whose collection the template tried to change.
    to_borrow: Option<usize>,
}

pub(crate) fn render(program: &Program, file: Option<&str>, host: &mut dyn Host) -> Outcome {
    let mut borrowed = Vec::new();
    loop {
        let mut run = Run::new(program, file, host);
        let result = run
            .borrow(&borrowed)
            .and_then(|()| run.evaluate(&program.main.body))
            .and_then(|_| run.give_back())
            .and_then(|()| run.publish_variables());
        let reason = match (result, run.to_borrow) {
            (Ok(()), _) => return Outcome::Text(run.out),
            (Err(Stop::Failed(error)), _) => {
                return Outcome::Failed {
                    line: run.line,
                    error,
                };
            }
            (Err(Stop::Unsure(_)), Some(index))
                if run.calls.is_empty() && !borrowed.contains(&index) =>
            {
                borrowed.push(index);
                continue;
            }
            (Err(Stop::Unsure(reason)), _) => reason,
            (Err(Stop::Jump(..)), _) => "it jumps out of the template".into(),
        };
        return Outcome::Unsure {
            doubt: Doubt {
                line: run.line,
                reason,
            },
            calls: run.calls,
        };
    }
}

impl<'r> Run<'r> {
    fn new(program: &'r Program, file: Option<&'r str>, host: &'r mut dyn Host) -> Self {
        let slot = |name: &Str| Slot {
            value: host.instance_variable(name),
            ..Slot::default()
        };
        Self {
            instance_variables: program.instance_variables.iter().map(slot).collect(),
            locals: vec![Slot::default(); program.main.slots],
            program,
            host,
            file,
            calls: Vec::new(),
            last_match: LastMatch::None,
            out: String::new(),
            output: Object::Output.into(),
            line: 1,
            depth: 0,
            defined: Vec::new(),
            scope_variables: Vec::new(),
            borrowed: Vec::new(),
            to_borrow: None,
        }
    }
}

pub(crate) fn text_of(value: &Value) -> Flow<Str> {
    objects::to_s(value).map_or_else(
        || {
            unsure(format!(
                "it writes a value of the type {}",
                value.type_name()
            ))
        },
        Ok,
    )
}

impl Run<'_> {
    fn slot(&mut self, variable: Variable) -> &mut Slot {
        match variable {
            Variable::Local(index) => &mut self.locals[index],
            Variable::Instance(index) => &mut self.instance_variables[index],
        }
    }

    fn evaluate(&mut self, node: &Node) -> Flow {
        match node {
            Node::Literal(value) => Ok(value.clone()),
            Node::Variable(variable) => {
                let slot = self.slot(*variable);
                slot.is_private = false;
                Ok(slot.value.clone())
            }
            Node::Text(text) => {
                self.out.push_str(text);
                Ok(self.output.clone())
            }
            _ => with_stack(|| self.evaluate_compound(node)),
        }
    }

    fn evaluate_compound(&mut self, node: &Node) -> Flow {
        Ok(match node {
            Node::Literal(_) | Node::Variable(_) | Node::Text(_) => self.evaluate(node)?,
            Node::Insert(inner, line) => {
                self.line = *line;
                let text = text_of(&self.evaluate(inner)?)?;
                self.out.push_str(&text);
                self.output.clone()
            }
            Node::Interpolated(parts) => Value::Str(
                parts
                    .iter()
                    .map(|part| text_of(&self.evaluate(part)?))
                    .collect::<Flow<Vec<_>>>()?
                    .into_iter()
                    .collect(),
            ),
            Node::Regexp(source, flags) => {
                Regex::with_flags(&text_of(&self.evaluate(source)?)?, *flags)?.into()
            }
            Node::Array(items) => self.evaluate_all(items)?.into(),
            Node::Splat(_) | Node::BlockArgument(_) => {
                return unsure("it uses '*' or '&' in an unusual place");
            }
            Node::Hash(pairs) => match self.evaluate_all(pairs)? {
                all if all.iter().step_by(2).all(objects::is_ordinary) => Value::Hash(
                    all.chunks_exact(2)
                        .map(|pair| (pair[0].clone(), pair[1].clone()))
                        .collect(),
                ),
                _ => return unsure("it uses an unusual key"),
            },
            Node::Range { ends, exclusive } => match self.evaluate_all(&ends[..])?[..] {
                [Value::Int(first), ref last @ (Value::Int(_) | Value::Undef)] => Object::Range {
                    first,
                    last: last.as_int(),
                    exclusive: *exclusive,
                }
                .into(),
                _ => return unsure("it makes a range of something other than integers"),
            },
            Node::Group(number) => match &self.last_match {
                LastMatch::None => Value::Undef,
                LastMatch::Found(found) => found.group(*number),
                LastMatch::Unknown => {
                    return unsure(format!("it reads ${number} after a method that sets it"));
                }
            },
            Node::Defined(index) => {
                let slot = self.slot(Variable::Instance(*index));
                (slot.is_assigned || !slot.value.is_undef())
                    .then_some("instance-variable")
                    .into()
            }
            Node::Sequence(all) => {
                let Some((last, others)) = all.split_last() else {
                    return Ok(Value::Undef);
                };
                others
                    .iter()
                    .try_for_each(|statement| self.perform(statement))?;
                self.evaluate(last)?
            }
            Node::If(parts) => {
                let holds = self.evaluate(&parts[0])?.is_truthy();
                self.evaluate(&parts[if holds { 1 } else { 2 }])?
            }
            Node::And(both) | Node::Or(both) => {
                let goes_on = |left: &Value| left.is_truthy() == matches!(node, Node::And(_));
                let decisive = Some(self.evaluate(&both[0])?).filter(|left| !goes_on(left));
                decisive.map_or_else(|| self.evaluate(&both[1]), Ok)?
            }
            Node::Not(inner) => (!self.evaluate(inner)?.is_truthy()).into(),
            Node::Case {
                subject,
                arms,
                otherwise,
            } => {
                let chosen = self.choose(subject, arms)?;
                self.evaluate(chosen.unwrap_or(otherwise))?
            }
            Node::Assign(target, source) => {
                let value = self.evaluate(source)?;
                self.assign(target, value.clone());
                value
            }
            Node::Call(call) => self.call(call)?,
            Node::Define(index) => {
                let method = &self.program.methods[*index];
                self.defined.push(method);
                Value::Symbol(method.name.clone())
            }
            Node::Jump(jump, value) => return Err(Stop::Jump(*jump, self.evaluate(value)?)),
        })
    }

    /// Evaluates a statement whose value nobody gets.
    fn perform(&mut self, statement: &Node) -> Flow<()> {
        self.evaluate(statement)?;
        if let Node::Assign(Target::Variable(variable), source) = statement {
            self.slot(*variable).is_private =
                matches!(**source, Node::Literal(_) | Node::Interpolated(_));
        }
        Ok(())
    }

    fn evaluate_all(&mut self, nodes: &[Node]) -> Flow<Vec<Value>> {
        let mut values = Vec::with_capacity(nodes.len());
        for node in nodes {
            match node {
                Node::Splat(inner) => {
                    values.extend_from_slice(&methods::to_array(&self.evaluate(inner)?)?)
                }
                _ => values.push(self.evaluate(node)?),
            }
        }
        Ok(values)
    }

    fn choose<'n>(
        &mut self,
        subject: &Node,
        arms: &'n [(Vec<Node>, Node)],
    ) -> Flow<Option<&'n Node>> {
        let subject = self.evaluate(subject)?;
        for (options, body) in arms {
            for option in options {
                let option = self.evaluate(option)?;
                if self.covers(&option, &subject)? {
                    return Ok(Some(body));
                }
            }
        }
        Ok(None)
    }

    fn assign(&mut self, target: &Target, value: Value) {
        match target {
            Target::Variable(variable) => {
                *self.slot(*variable) = Slot {
                    value,
                    is_assigned: true,
                    is_private: false,
                }
            }
            Target::Several(targets) => self.assign_each(targets, value.as_slice()),
        }
    }

    fn assign_each(&mut self, targets: &[Target], values: &[Value]) {
        for (index, target) in targets.iter().enumerate() {
            self.assign(target, values.get(index).cloned().into());
        }
    }

    /// Ruby's `yield`.
    pub fn pass(&mut self, block: &Block, values: &[Value]) -> Flow {
        self.host.may_go_on()?;
        if block.is_method && values.len() > 1 {
            return unsure("it passes several values to a block like '&:name'");
        }
        let spreads = values.len() == 1 && block.parameters.len() > 1;
        self.assign_each(
            &block.parameters,
            if spreads {
                values[0].as_slice()
            } else {
                values
            },
        );
        let result = self.evaluate(&block.body);
        self.locals[block.slots.clone()].fill(Slot::default());
        match result {
            Err(Stop::Jump(Jump::Next, value)) => Ok(value),
            other => other,
        }
    }

    fn call(&mut self, call: &Call) -> Flow {
        let receiver = match &call.receiver {
            Some(place) if mutation::is_mutator(&call.name) => return self.mutate(place, call),
            Some(receiver) => Some(self.evaluate(receiver)?),
            None => None,
        };
        if call.skips_nil && receiver == Some(Value::Undef) {
            return Ok(Value::Undef);
        }
        let arguments = self.evaluate_all(&call.arguments)?;
        self.line = call.line;
        let send = Send {
            name: &call.name,
            arguments: &arguments,
            block: call.block.as_ref(),
        };
        match (
            receiver,
            self.defined.iter().rfind(|method| method.name == call.name),
        ) {
            (Some(receiver), _) => self.send(&receiver, send),
            (None, Some(method)) if send.block.is_none() => self.call_own(method, arguments),
            (None, _) => self.call_global(send),
        }
    }

    fn call_own(&mut self, method: &Method, arguments: Vec<Value>) -> Flow {
        let missing = method
            .defaults
            .get(arguments.len()..)
            .filter(|missing| missing.iter().all(Option::is_some));
        let Some(missing) = missing else {
            return unsure(format!(
                "it gives '{}' the wrong number of arguments",
                method.name
            ));
        };
        if self.depth == CALL_DEPTH_LIMIT {
            return unsure(format!(
                "its methods call each other past the limit of {CALL_DEPTH_LIMIT}"
            ));
        }
        let given = arguments.len();
        let mut locals: Vec<_> = arguments
            .into_iter()
            .map(|value| Slot {
                value,
                ..Slot::default()
            })
            .collect();
        locals.resize(method.slots, Slot::default());
        let outer = (
            std::mem::replace(&mut self.locals, locals),
            std::mem::take(&mut self.last_match),
            self.depth,
        );
        self.depth += 1;
        let mut defaults = (given..).zip(missing.iter().flatten());
        let filled = defaults.try_for_each(|(index, default)| {
            self.evaluate(default)
                .map(|value| self.locals[index].value = value)
        });
        let result = filled.and_then(|()| self.evaluate(&method.body));
        (self.locals, self.last_match, self.depth) = outer;
        match result {
            Err(Stop::Jump(Jump::Return, value)) => Ok(value),
            other => other,
        }
    }
}
