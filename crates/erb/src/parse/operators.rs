//! Operators and assignments.

use bunraku_value::Value;

use super::{Parsed, Parser};
use crate::ast::{Call, Node, Target};

const EQUALITY: u8 = 3;
const POWER: u8 = 10;

/// The binary operators, with their precedence. Of two that start alike, the longer comes first.
const BINARY: &[(&str, u8)] = &[
    ("||", 1),
    ("&&", 2),
    ("<=>", EQUALITY),
    ("===", EQUALITY),
    ("==", EQUALITY),
    ("!=", EQUALITY),
    ("=~", EQUALITY),
    ("!~", EQUALITY),
    ("<<", 7),
    (">>", 7),
    ("<=", 4),
    (">=", 4),
    ("<", 4),
    (">", 4),
    ("|", 5),
    ("&", 6),
    ("+", 8),
    ("-", 8),
    ("**", POWER),
    ("*", 9),
    ("/", 9),
    ("%", 9),
];

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed {
        self.nested(|this| {
            let test = this.range()?;
            if !this.eat("?") {
                return Ok(test);
            }
            this.skip_lines();
            let then = this.expression()?;
            this.skip_lines();
            this.expect(":")?;
            this.skip_lines();
            Ok(Node::If(Box::new([test, then, this.expression()?])))
        })
    }

    fn range(&mut self) -> Parsed {
        let first = self.binary(0)?;
        let exclusive = self.eat("...");
        if !exclusive && !self.eat("..") {
            return Ok(first);
        }
        let last = if self.sees("]") || self.sees(")") {
            Node::NIL
        } else {
            self.binary(0)?
        };
        Ok(Node::Range {
            ends: Box::new([first, last]),
            exclusive,
        })
    }

    /// Reads operators for as long as their precedence is higher than `above`.
    fn binary(&mut self, above: u8) -> Parsed {
        let mut left = self.unary()?;
        let mut previous = 0;
        self.skip_blanks();
        while let Some(&(mark, level)) = BINARY.iter().find(|(mark, _)| self.rest.starts_with(mark))
            && level > above
        {
            // A literal pattern with named groups sets local variables when it is matched.
            let names_groups = match &left {
                Node::Literal(Value::Regexp(regex)) => !regex.group_names().is_empty(),
                _ => false,
            };
            if (level == EQUALITY && (previous == EQUALITY || names_groups))
                || self.rest.starts_with("&.")
            {
                return self.unexpected();
            }
            self.advance(mark.len());
            self.deepen()?;
            self.skip_lines();
            // Only `**` associates to the right.
            let above = if level == POWER { level - 1 } else { level };
            let right = self.nested(|this| this.binary(above))?;
            left = self.combine(left, mark, right);
            previous = level;
            self.skip_blanks();
        }
        Ok(left)
    }

    fn combine(&self, left: Node, mark: &str, right: Node) -> Node {
        match mark {
            "||" => Node::Or(Box::new([left, right])),
            "&&" => Node::And(Box::new([left, right])),
            "!=" => Node::Not(self.combine(left, "==", right).into()),
            "!~" => Node::Not(self.combine(left, "=~", right).into()),
            _ => self.send(left, mark, vec![right]).into(),
        }
    }

    fn unary(&mut self) -> Parsed {
        self.skip_blanks();
        let may_be_command = self.command_start == self.rest.len();
        if self.eat("!") {
            if may_be_command {
                self.allow_command();
            }
            return Ok(Node::Not(self.nested(Self::unary)?.into()));
        }
        if let Some(after) = self.rest.strip_prefix('-')
            && !after.starts_with(|first: char| first.is_ascii_digit())
        {
            self.advance(1);
            let operand = self.nested(|this| this.binary(POWER - 1))?;
            return Ok(self.send(operand, "-@", Vec::new()).into());
        }
        let operand = self.chain(may_be_command)?;
        let Some(operator) = self.assignment_operator() else {
            return Ok(operand);
        };
        self.advance(operator.len() + 1);
        self.skip_lines();
        if may_be_command {
            self.allow_command();
        }
        let value = self.expression()?;
        self.assignment(operand, operator, value)
    }

    /// If an assignment comes next, what stands before its `=`: `+` for `+=`, and nothing for `=`.
    pub(super) fn assignment_operator(&mut self) -> Option<&'static str> {
        self.skip_blanks();
        let after = |operator: &str| self.rest.strip_prefix(operator)?.strip_prefix('=');
        let assigns = |operator: &&str| {
            after(operator).is_some_and(|value| !value.starts_with(['=', '~', '>']))
        };
        ["", "||", "&&", "+", "-", "*", "/"]
            .into_iter()
            .find(assigns)
    }

    /// Spells an assignment out: `a[k] += 1` becomes `a.[]=(k, a[k] + 1)`.
    fn assignment(&self, mut place: Node, operator: &str, value: Node) -> Parsed {
        if let ("", Node::Call(call)) = (operator, &mut place)
            && call.name == "[]"
        {
            call.name = "[]=".into();
            call.arguments.push(value);
            return Ok(place);
        }
        let store = |value: Node| match (&place, again(&place)) {
            (Node::Variable(variable), _) => {
                Some(Node::Assign(Target::Variable(*variable), value.into()))
            }
            (_, Some(Node::Call(mut call))) if call.name == "[]" => {
                call.arguments.push(value);
                call.name = "[]=".into();
                Some(Node::Call(call))
            }
            _ => None,
        };
        let assignment = match (operator, again(&place)) {
            ("", _) => store(value),
            ("||" | "&&", Some(old)) => {
                store(value).map(|stored| self.combine(old, operator, stored))
            }
            (_, old) => old.and_then(|old| store(self.combine(old, operator, value))),
        };
        match assignment {
            Some(node) => Ok(node),
            None => self.refuse("an assignment to something other than a variable or its element"),
        }
    }
}

/// A copy of an expression that is harmless to evaluate twice.
fn again(node: &Node) -> Option<Node> {
    let all = |nodes: &[Node]| nodes.iter().map(again).collect::<Option<Vec<_>>>();
    Some(match node {
        Node::Literal(value) => Node::Literal(value.clone()),
        Node::Variable(variable) => Node::Variable(*variable),
        Node::Interpolated(parts) => Node::Interpolated(all(parts)?),
        Node::Sequence(parts) => Node::Sequence(all(parts)?),
        Node::Call(call)
            if call.block.is_none()
                && ["[]", "+", "-", "to_s", "to_i", "downcase"].contains(&call.name.as_str()) =>
        {
            let receiver = Some(again(call.receiver.as_ref()?)?);
            Call {
                receiver,
                name: call.name.clone(),
                arguments: all(&call.arguments)?,
                block: None,
                ..**call
            }
            .into()
        }
        _ => return None,
    })
}
