//! Marshal to values.

use bunraku_base::{Regex, RegexFlags, Result, Str, bail, error, with_stack};
use bunraku_value::{Hash, Value};

use super::{EXTENDED, Handles, IGNORE_CASE, MULTILINE, NESTING_LIMIT, VERSION};

pub(crate) fn read(bytes: &[u8], handles: &Handles) -> Result<Value> {
    let rest = bytes
        .strip_prefix(&VERSION)
        .ok_or_else(|| error!("Ruby's answer is in an unknown format"))?;
    Reader {
        rest,
        handles,
        symbols: Vec::new(),
        objects: Vec::new(),
    }
    .value(0)
}

struct Reader<'a> {
    rest: &'a [u8],
    handles: &'a Handles,
    symbols: Vec<Str>,
    /// Empty while an object is being read, so that one that holds itself is noticed.
    objects: Vec<Option<Value>>,
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Result<Value> {
        if depth > NESTING_LIMIT {
            bail!("a value from Ruby nests deeper than the limit of {NESTING_LIMIT}");
        }
        Ok(match self.byte()? {
            b'0' => Value::Undef,
            b'T' => Value::Bool(true),
            b'F' => Value::Bool(false),
            b'i' => Value::Int(self.long()?),
            b':' => {
                let name = Str::from(String::from_utf8_lossy(self.bytes()?).as_ref());
                self.symbols.push(name.clone());
                symbol(name)
            }
            b';' => {
                let number = self.count()?;
                symbol(self.symbols.get(number).cloned().ok_or_else(malformed)?)
            }
            b'@' => {
                let number = self.count()?;
                self.objects
                    .get(number)
                    .cloned()
                    .flatten()
                    .ok_or_else(|| error!("a value from Ruby holds itself"))?
            }
            b'I' => with_stack(|| self.value_with_variables(depth + 1))?,
            // A value that a module extends.
            b'e' => with_stack(|| {
                let _module = self.value(depth + 1)?;
                self.value(depth + 1)
            })?,
            tag => {
                let number = self.objects.len();
                self.objects.push(None);
                let value = with_stack(|| self.object(tag, depth + 1))?;
                self.objects[number] = Some(value.clone());
                value
            }
        })
    }

    /// Skips the instance variables after a value. The only one that occurs is a string's encoding.
    fn value_with_variables(&mut self, depth: usize) -> Result<Value> {
        let value = self.value(depth)?;
        for _ in 0..self.count()? {
            let _name = self.value(depth)?;
            let _content = self.value(depth)?;
        }
        Ok(value)
    }

    /// A value that Marshal gives a number, so that a later `@` can refer to it.
    fn object(&mut self, tag: u8, depth: usize) -> Result<Value> {
        Ok(match tag {
            b'"' => {
                let bytes = self.bytes()?;
                std::str::from_utf8(bytes).map_or_else(|_| Value::RawStr(bytes.into()), Value::from)
            }
            b'f' => Value::Float(
                String::from_utf8_lossy(self.bytes()?)
                    .parse()
                    .map_err(|_| malformed())?,
            ),
            b'l' => self.large_integer()?,
            b'/' => {
                let source = String::from_utf8_lossy(self.bytes()?);
                let bits = self.byte()?;
                let flags = RegexFlags {
                    ignore_case: bits & IGNORE_CASE != 0,
                    extended: bits & EXTENDED != 0,
                    multiline: bits & MULTILINE != 0,
                };
                Regex::with_flags(&source, flags)?.into()
            }
            b'[' => (0..self.count()?)
                .map(|_| self.value(depth))
                .collect::<Result<_>>()?,
            b'{' => (0..self.count()?)
                .map(|_| Ok((self.value(depth)?, self.value(depth)?)))
                .collect::<Result<Hash>>()?
                .into(),
            // An object with `marshal_dump`. Only our own class for rich values is sent so.
            b'U' => {
                let _class = self.value(depth)?;
                let description = self.value(depth)?;
                self.handles.rebuild(description.as_slice())?
            }
            _ => return Err(malformed()),
        })
    }

    fn large_integer(&mut self) -> Result<Value> {
        let is_negative = self.byte()? == b'-';
        let length = self.count()?.saturating_mul(2);
        Value::integer_of_bytes(is_negative, self.take(length)?)
            .ok_or_else(|| error!("a number from Ruby has more digits than the limit"))
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let (taken, rest) = self.rest.split_at_checked(length).ok_or_else(malformed)?;
        self.rest = rest;
        Ok(taken)
    }

    fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.count()?;
        self.take(length)
    }

    fn count(&mut self) -> Result<usize> {
        usize::try_from(self.long()?).map_err(|_| malformed())
    }

    /// Marshal's integer: one byte for a small number, or else a count of bytes and those bytes.
    fn long(&mut self) -> Result<i64> {
        let first = i64::from(self.byte()? as i8);
        if first.abs() > 4 {
            return Ok(first - 5 * first.signum());
        }
        let start = if first < 0 { -1 } else { 0 };
        let bytes = self.take(first.unsigned_abs() as usize)?;
        Ok(bytes
            .iter()
            .rev()
            .fold(start, |sum, &byte| sum << 8 | i64::from(byte)))
    }
}

/// Two symbols have a meaning in the language.
fn symbol(name: Str) -> Value {
    match name.as_str() {
        "default" => Value::Default,
        "undef" => Value::Undef,
        _ => Value::Symbol(name),
    }
}

fn malformed() -> bunraku_base::Diagnostic {
    error!("Ruby's answer is malformed")
}
