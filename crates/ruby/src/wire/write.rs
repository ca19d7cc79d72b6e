//! Values to Marshal.

use bunraku_base::{Map, Result, Str, bail, with_stack};
use bunraku_value::Value;

use super::{EXTENDED, Handles, IGNORE_CASE, MULTILINE, NESTING_LIMIT, RICH_CLASS, VERSION};

pub(crate) fn write(out: &mut Vec<u8>, value: &Value, handles: &mut Handles) -> Result<()> {
    write_at(out, value, handles, 0)
}

fn write_at(out: &mut Vec<u8>, value: &Value, handles: &mut Handles, depth: usize) -> Result<()> {
    out.extend(VERSION);
    Writer {
        out,
        handles,
        symbols: Vec::new(),
        objects: 0,
        shared: Map::default(),
        made: Vec::new(),
    }
    .value(value, depth)
}

struct Writer<'a> {
    out: &'a mut Vec<u8>,
    handles: &'a mut Handles,
    symbols: Vec<Str>,
    /// Marshal numbers everything but `nil`, booleans, small integers and symbols.
    objects: usize,
    /// The number of each array and hash, by its identity.
    shared: Map<usize, usize>,
    /// What was made only to be written. If it were dropped, another could get its identity.
    made: Vec<Value>,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: usize) -> Result<()> {
        if depth > NESTING_LIMIT {
            bail!("a value for Ruby nests deeper than the limit of {NESTING_LIMIT}");
        }
        match value {
            Value::Undef => self.out.push(b'0'),
            Value::Bool(flag) => self.out.push(if *flag { b'T' } else { b'F' }),
            Value::Default => self.symbol("default"),
            Value::Symbol(name) => self.symbol(name),
            Value::Int(number) => self.integer(*number),
            Value::BigInt(number) => {
                let mut bytes = number.magnitude().to_bytes_le();
                bytes.resize(bytes.len().next_multiple_of(2), 0);
                self.large_integer(**number < Default::default(), &bytes);
            }
            Value::Float(number) => {
                self.object(b"f");
                let text = if number.is_nan() {
                    "nan".into()
                } else {
                    format!("{number:e}")
                };
                self.bytes(text.as_bytes());
            }
            Value::Str(_) | Value::RawStr(_) => {
                self.object(b"I\"");
                self.bytes(value.as_bytes().unwrap_or_default());
                self.utf8_mark();
            }
            Value::Regexp(regex) => {
                self.object(b"I/");
                self.bytes(regex.source().as_bytes());
                let flags = regex.flags();
                self.out.push(
                    u8::from(flags.ignore_case) * IGNORE_CASE
                        + u8::from(flags.extended) * EXTENDED
                        + u8::from(flags.multiline) * MULTILINE,
                );
                self.utf8_mark();
            }
            Value::Array(array) => {
                return self.collection(b"[", array.identity(), array.len(), array.iter(), depth);
            }
            Value::Hash(hash) => {
                let parts = hash.iter().flat_map(|(key, value)| [key, value]);
                return self.collection(b"{", hash.identity(), hash.len(), parts, depth);
            }
            _ if let Some(loan) = value.as_opaque() => {
                let lent = self.handles.lend(loan);
                self.value(&lent, depth)?;
                self.made.push(lent);
            }
            // The description is a document of its own, which the class's `_load` reads.
            rich => {
                let mut inner = Vec::new();
                let description = self.handles.describe(rich);
                with_stack(|| write_at(&mut inner, &description, self.handles, depth + 1))?;
                self.object(b"u");
                self.symbol(RICH_CLASS);
                self.bytes(&inner);
            }
        }
        Ok(())
    }

    /// One that has been written before becomes a reference, so Ruby gets one object for both.
    fn collection<'v>(
        &mut self,
        tag: &[u8],
        identity: usize,
        length: usize,
        parts: impl Iterator<Item = &'v Value>,
        depth: usize,
    ) -> Result<()> {
        if let Some(&number) = self.shared.get(&identity) {
            self.out.push(b'@');
            self.long(number as i64);
            return Ok(());
        }
        self.shared.insert(identity, self.objects);
        self.object(tag);
        self.long(length as i64);
        with_stack(|| {
            for part in parts {
                self.value(part, depth + 1)?;
            }
            Ok(())
        })
    }

    /// Starts a value that Marshal gives a number.
    fn object(&mut self, tag: &[u8]) {
        self.objects += 1;
        self.out.extend(tag);
    }

    /// The instance variable that makes a string UTF-8.
    fn utf8_mark(&mut self) {
        self.long(1);
        self.symbol("E");
        self.out.push(b'T');
    }

    fn symbol(&mut self, name: &str) {
        if let Some(number) = self.symbols.iter().position(|known| known == name) {
            self.out.push(b';');
            return self.long(number as i64);
        }
        self.symbols.push(name.into());
        self.out
            .extend(if name.is_ascii() { &b":"[..] } else { b"I:" });
        self.bytes(name.as_bytes());
        if !name.is_ascii() {
            self.utf8_mark();
        }
    }

    fn integer(&mut self, number: i64) {
        if (-(1 << 30)..1 << 30).contains(&number) {
            self.out.push(b'i');
            return self.long(number);
        }
        self.large_integer(number < 0, &number.unsigned_abs().to_le_bytes());
    }

    /// `bytes` are an even count, the lowest first.
    fn large_integer(&mut self, is_negative: bool, bytes: &[u8]) {
        self.object(if is_negative { b"l-" } else { b"l+" });
        self.long(bytes.len() as i64 / 2);
        self.out.extend(bytes);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.long(bytes.len() as i64);
        self.out.extend_from_slice(bytes);
    }

    /// Marshal's integer. Its shorter forms of two and three bytes are not needed.
    fn long(&mut self, number: i64) {
        match number {
            0 => self.out.push(0),
            1..=122 => self.out.push(number as u8 + 5),
            _ => {
                self.out.push(if number < 0 { -4_i8 } else { 4 } as u8);
                self.out.extend((number as i32).to_le_bytes());
            }
        }
    }
}
