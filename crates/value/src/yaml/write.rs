//! The bytes of Ruby's `to_yaml`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bunraku_base::{Map, Result, bail, str_format, with_stack};

use super::layout::Page;
use super::style::{Fit, Style, wished};
use crate::Value;
use crate::document::{NESTING_LIMIT, too_deep};

/// A longer key is written after `?`.
const SIMPLE_KEY_LIMIT: usize = 128;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// 2 to 9; anything else means 2.
    pub indentation: Option<i64>,
    /// -1 never breaks a line.
    pub line_width: Option<i64>,
}

/// Fails on values that Ruby would write as objects, such as types and `Sensitive`.
pub fn to_string(value: &Value) -> Result<String> {
    to_string_with(value, Options::default())
}

pub fn to_string_with(value: &Value, options: Options) -> Result<String> {
    let mut writer = Writer::new(options);
    writer.find_shared(value, &mut 0, 0)?;
    writer.value(value)?;
    Ok(writer.finish())
}

/// Writes one document piece by piece, without anchors. In a map, keys and values alternate.
pub struct Writer {
    page: Page,
    fold_above: Option<usize>,
    open: Vec<Collection>,
    anchors: Map<usize, Anchor>,
    /// Tells which strings that are not keys get double quotes, whatever Psych would choose.
    needs_quotes: fn(&str) -> bool,
}

/// A collection that has begun and not ended.
struct Collection {
    is_map: bool,
    indent: usize,
    /// The nodes in it so far.
    written: usize,
    /// Whether the latest key stands on one line, without `?`.
    key_is_simple: bool,
}

#[derive(Default)]
struct Anchor {
    /// Zero for a collection that appears once.
    number: usize,
    /// Whether the collection has been written, so that from here on it is an alias.
    defined: bool,
}

impl Writer {
    pub fn new(options: Options) -> Self {
        let step = options
            .indentation
            .filter(|step| (2..=9).contains(step))
            .unwrap_or(2) as usize;
        let fold_above = options
            .line_width
            .and_then(|width| usize::try_from(width).ok());
        let width = match options.line_width {
            Some(..0) => usize::MAX,
            _ => fold_above.filter(|&width| width > step * 2).unwrap_or(80),
        };
        Self {
            page: Page::new(step, width),
            fold_above,
            open: Vec::new(),
            anchors: Map::default(),
            needs_quotes: |_| false,
        }
    }

    /// Puts double quotes around each string that `test` chooses, unless it is a key.
    pub fn quoting(self, test: fn(&str) -> bool) -> Self {
        Self {
            needs_quotes: test,
            ..self
        }
    }

    pub fn begin_map(&mut self) {
        self.begin(true, "", false);
    }

    /// A map with the tag of a Ruby class, such as `Puppet::Transaction::Report`.
    pub fn begin_object(&mut self, class: &str) {
        self.begin(true, &format!("!ruby/object:{class}"), false);
    }

    pub fn begin_list(&mut self) {
        self.begin(false, "", false);
    }

    /// Closes the innermost map, object or list.
    pub fn end(&mut self) {
        if let Some(collection) = self.open.pop()
            && collection.written == 0
        {
            self.page.word(if collection.is_map { "{}" } else { "[]" });
        }
    }

    /// A key that is a bare word, such as the name of a field; quicker than [`Self::str`].
    pub fn field(&mut self, name: &'static str) -> &mut Self {
        self.place(true);
        self.page.word(name);
        self
    }

    pub fn str(&mut self, text: &str) {
        let is_key = |parent: &Collection| parent.is_map && parent.written.is_multiple_of(2);
        if (self.needs_quotes)(text) && !self.open.last().is_some_and(is_key) {
            return self.scalar("", text, Style::Double);
        }
        if text == "<<" {
            return self.scalar("!!str", text, Style::Single);
        }
        self.scalar("", text, wished(text, self.fold_above));
    }

    /// Text that is to be read as something else, such as a time.
    pub fn plain(&mut self, text: &str) {
        self.scalar("", text, Style::Plain);
    }

    pub fn value(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::Str(text) => self.str(text),
            Value::Undef => self.plain(""),
            Value::Bool(flag) => self.plain(if *flag { "true" } else { "false" }),
            Value::Int(number) => self.plain(&str_format!("{number}")),
            Value::BigInt(number) => self.plain(&number.to_string()),
            Value::Float(number) if number.is_nan() => self.plain(".nan"),
            Value::Float(number) if number.is_infinite() => {
                self.plain(if *number > 0.0 { ".inf" } else { "-.inf" })
            }
            Value::Float(_) => self.plain(&value.to_string()),
            Value::Default => self.plain(":default"),
            Value::Symbol(name) if name.is_empty() => self.scalar("!ruby/symbol", "", Style::Plain),
            Value::Symbol(name) => self.not_text(&str_format!(":{name}")),
            Value::RawStr(bytes) => match str::from_utf8(bytes) {
                Ok(text) if text.is_ascii() => self.str(text),
                _ => self.scalar("!binary", &STANDARD.encode(bytes), Style::Literal),
            },
            Value::Regexp(_) => {
                self.scalar("!ruby/regexp", &value.inspect().to_string(), Style::Plain)
            }
            Value::Array(array) => self.collection(value, array.is_empty(), array.iter())?,
            Value::Hash(hash) => {
                self.collection(value, hash.is_empty(), hash.iter().flat_map(<[_; 2]>::from))?
            }
            other => bail!("YAML has no plain form for {other:?}"),
        }
        Ok(())
    }

    pub fn finish(mut self) -> String {
        self.page.indent(0);
        if self.page.open_ended {
            self.page.text.push_str("...\n");
        }
        self.page.text
    }

    /// Numbers anchors as Psych does: in the order of their second appearance.
    fn find_shared(&mut self, value: &Value, count: &mut usize, depth: usize) -> Result<()> {
        let Some(identity) = value.identity() else {
            return Ok(());
        };
        if depth >= NESTING_LIMIT {
            return Err(too_deep());
        }
        if let Some(anchor) = self.anchors.get_mut(&identity) {
            if anchor.number == 0 {
                *count += 1;
                anchor.number = *count;
            }
            return Ok(());
        }
        self.anchors.insert(identity, Anchor::default());
        with_stack(|| {
            if let Value::Hash(hash) = value {
                for (key, child) in hash.iter() {
                    self.find_shared(key, count, depth + 1)?;
                    self.find_shared(child, count, depth + 1)?;
                }
            } else {
                for child in value.as_slice() {
                    self.find_shared(child, count, depth + 1)?;
                }
            }
            Ok(())
        })
    }

    fn collection<'v>(
        &mut self,
        value: &Value,
        empty: bool,
        parts: impl Iterator<Item = &'v Value>,
    ) -> Result<()> {
        if self.open.len() >= NESTING_LIMIT {
            return Err(too_deep());
        }
        let label = match value
            .identity()
            .and_then(|identity| self.anchors.get_mut(&identity))
        {
            None | Some(Anchor { number: 0, .. }) => String::new(),
            Some(&mut Anchor {
                number,
                defined: true,
            }) => {
                let space = if self.place(true) { " " } else { "" };
                self.page.word(&format!("*{number}{space}"));
                return Ok(());
            }
            Some(anchor) => {
                anchor.defined = true;
                format!("&{}", anchor.number)
            }
        };
        self.begin(value.as_hash().is_some(), &label, empty);
        with_stack(|| -> Result<()> {
            for part in parts {
                self.value(part)?;
            }
            Ok(())
        })?;
        self.end();
        Ok(())
    }

    /// Writes what comes before a node, and tells whether the node is a key on one line.
    fn place(&mut self, fits_a_key: bool) -> bool {
        let Some(parent) = self.open.last_mut() else {
            return false;
        };
        parent.written += 1;
        let is_key = parent.is_map && parent.written % 2 == 1;
        if is_key {
            parent.key_is_simple = fits_a_key;
        }
        if !parent.is_map {
            self.page.bullet(parent.indent, "-");
        } else if !parent.key_is_simple {
            self.page
                .bullet(parent.indent, if is_key { "?" } else { ":" });
        } else if is_key {
            self.page.indent(parent.indent);
        } else {
            self.page.attach(":");
        }
        is_key && fits_a_key
    }

    fn begin(&mut self, is_map: bool, label: &str, empty: bool) {
        self.place(empty);
        if !label.is_empty() {
            self.page.word(label);
        }
        let indent = match self.open.last() {
            None => 0,
            Some(parent) if parent.is_map && !is_map && !self.page.in_margin => parent.indent,
            Some(parent) => parent.indent + self.page.step,
        };
        self.open.push(Collection {
            is_map,
            indent,
            written: 0,
            key_is_simple: false,
        });
    }

    /// A scalar that must not be read back as a string. If it needs quotes, the tag `!` says so.
    fn not_text(&mut self, text: &str) {
        let needs_quotes = Fit::of(text).style(Style::Plain, false) != Style::Plain;
        self.scalar(if needs_quotes { "!" } else { "" }, text, Style::Plain);
    }

    fn scalar(&mut self, tag: &str, text: &str, wish: Style) {
        let fit = Fit::of(text);
        let is_key = self.place(!fit.multiline && tag.len() + text.len() <= SIMPLE_KEY_LIMIT);
        let style = fit.style(wish, is_key);
        if !tag.is_empty() {
            self.page.word(tag);
        } else if text.is_empty() && wish == Style::Plain && is_key {
            self.page.word("!");
        }
        let indent = self.open.last().map_or(0, |parent| parent.indent) + self.page.step;
        self.page.scalar(text, style, indent, is_key);
    }
}
