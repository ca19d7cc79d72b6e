//! Rewrites a pattern so that the engine reads it as Ruby does.
//!
//! The two dialects look alike, but differ in what some escapes, sets and options mean. This file
//! reads the pattern's structure, `escapes` what follows a backslash, and `classes` its brackets.

use super::RegexFlags;
use super::classes::Class;
use super::escapes::Escape;
use super::seams::Seams;

/// The result, or what is wrong with the pattern.
pub(super) type Rewritten<T> = Result<T, &'static str>;

/// Which letters count for `\w`, `\b`, `[[:alpha:]]` and the like.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Charset {
    /// `(?d)`: ASCII for `\w`, `\d` and `\s`, and Unicode for the others.
    Mixed,
    /// `(?a)`.
    Ascii,
    /// `(?u)`.
    Unicode,
}

#[derive(Clone, Copy)]
pub(super) struct Options {
    pub flags: RegexFlags,
    pub charset: Charset,
}

/// A group that has begun and not ended.
struct Group {
    /// The options outside it.
    outer: Options,
    /// Where it starts in the new pattern.
    start: usize,
    has_anchor: bool,
    looks_behind: bool,
}

pub(super) struct Translation {
    pub pattern: String,
    /// The pattern for text that is not all ASCII, if that is another.
    pub for_unicode_text: Option<String>,
    pub seams: Seams,
}

pub(super) fn translate(source: &str, flags: RegexFlags) -> Rewritten<Translation> {
    let mut translator = Translator::new(source, flags, false);
    translator.run()?;
    // Ruby lets a class match `ss` for `ß` only if the pattern or the text goes beyond ASCII.
    let mut for_unicode_text = None;
    if translator.has_long_folds {
        let mut again = Translator::new(source, flags, true);
        again.run()?;
        if translator.is_unicode {
            translator = again;
        } else {
            for_unicode_text = Some(again.pattern);
        }
    }
    Ok(Translation {
        pattern: translator.pattern,
        for_unicode_text,
        seams: translator.seams,
    })
}

pub(super) struct Translator<'a> {
    pub rest: &'a str,
    pub options: Options,
    /// The pattern names a letter beyond ASCII, or a property.
    pub is_unicode: bool,
    pattern: String,
    groups: Vec<Group>,
    /// Where the latest piece starts, if it is an anchor or holds one.
    anchor_start: Option<usize>,
    /// A class that ignores case holds a letter such as `ß`, which has a form of several letters.
    has_long_folds: bool,
    /// Whether such a class matches that form too.
    matches_long_folds: bool,
    seams: Seams,
}

impl<'a> Translator<'a> {
    fn new(source: &'a str, flags: RegexFlags, matches_long_folds: bool) -> Self {
        Self {
            rest: source,
            options: Options {
                flags,
                charset: Charset::Mixed,
            },
            is_unicode: !source.is_ascii(),
            pattern: String::with_capacity(source.len()),
            groups: Vec::new(),
            anchor_start: None,
            has_long_folds: false,
            matches_long_folds,
            seams: Seams::default(),
        }
    }

    pub fn next_letter(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(word) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn run(&mut self) -> Rewritten<()> {
        let is_blank = |letter| matches!(letter, ' ' | '\t' | '\n' | '\r' | '\x0c');
        while let Some(letter) = self.next_letter() {
            match letter {
                '#' if self.options.flags.extended => {
                    self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
                    self.pattern.push(' ');
                }
                _ if self.options.flags.extended && is_blank(letter) => self.pattern.push(' '),
                '(' if self.eat("?#") => self.comment()?,
                '(' => self.open_group(),
                ')' => self.close_group(),
                '*' | '+' | '?' => {
                    self.seams.other();
                    self.repeat(letter.encode_utf8(&mut [0; 4]));
                }
                '{' => match self.interval()? {
                    Some(interval) => {
                        self.seams.interval();
                        self.repeat(&interval);
                    }
                    None => self.piece(r"\{"),
                },
                '^' | '$' => self.anchor(letter.encode_utf8(&mut [0; 4])),
                '[' => {
                    let class = self.class()?;
                    self.write_class(&class)?;
                }
                '\\' => match self.escape(false)? {
                    Escape::Letters(letters) => {
                        self.letters(&letters, &super::escapes::quoted(&letters))
                    }
                    Escape::Set(set) if self.options.flags.ignore_case => {
                        self.piece(&format!("(?-i:{})", set.text));
                    }
                    Escape::Set(set) => self.piece(&set.text),
                    Escape::Property { set, is_negated } => {
                        self.write_class(&Class::of(set, is_negated))?;
                    }
                    Escape::Anchor(text) => self.anchor(&text),
                    Escape::Other(letter) => self.piece(&format!("\\{letter}")),
                },
                _ => {
                    let text = letter.to_string();
                    self.letters(&text, &text);
                }
            }
        }
        Ok(())
    }

    /// `text` is how the engine writes these letters.
    fn letters(&mut self, letters: &str, text: &str) {
        if !self.options.flags.ignore_case {
            return self.piece(text);
        }
        for letter in letters.chars() {
            self.seams.letter(letter);
        }
        self.write(text);
    }

    fn piece(&mut self, text: &str) {
        self.seams.other();
        self.write(text);
    }

    fn write(&mut self, text: &str) {
        self.anchor_start = None;
        self.pattern.push_str(text);
    }

    fn anchor(&mut self, text: &str) {
        self.seams.other();
        self.note_anchor(self.pattern.len());
        self.pattern.push_str(text);
    }

    fn note_anchor(&mut self, start: usize) {
        self.anchor_start = Some(start);
        if let Some(group) = self.groups.last_mut() {
            group.has_anchor = true;
        }
    }

    /// Ruby lets an anchor be repeated. The engine does so only inside a group of options.
    fn repeat(&mut self, quantifier: &str) {
        if let Some(start) = self.anchor_start.take() {
            let options = format!("(?{}:", self.option_letters());
            self.pattern.insert_str(start, &options);
            self.pattern.push(')');
        }
        self.pattern.push_str(quantifier);
    }

    /// Takes the rest of `{1,3}`. `None` if the brace is plain text.
    fn interval(&mut self) -> Rewritten<Option<String>> {
        let after = self
            .rest
            .trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == ',');
        let limits = &self.rest[..self.rest.len() - after.len()];
        let (least, most) = limits.split_once(',').unwrap_or((limits, ""));
        if !after.starts_with('}') || most.contains(',') || (least.is_empty() && most.is_empty()) {
            return Ok(None);
        }
        if let (Ok(least), Ok(most)) = (least.parse::<u64>(), most.parse::<u64>())
            && least > most
        {
            return Err("a repeat's upper limit is below its lower one");
        }
        self.rest = &after[1..];
        Ok(Some(format!("{{{limits}}}")))
    }

    fn comment(&mut self) -> Rewritten<()> {
        while !self.eat(")") {
            self.eat("\\");
            self.next_letter().ok_or("a comment is not closed")?;
        }
        self.pattern.push_str("(?#)");
        Ok(())
    }

    fn open_group(&mut self) {
        self.anchor_start = None;
        let starts_with = |marks: [&str; 2]| marks.iter().any(|mark| self.rest.starts_with(mark));
        let looks_behind = starts_with(["?<=", "?<!"]);
        let group = Group {
            outer: self.options,
            start: self.pattern.len(),
            has_anchor: looks_behind || starts_with(["?=", "?!"]),
            looks_behind,
        };
        self.pattern.push('(');
        if self.eat("?") {
            self.pattern.push('?');
            if self.take_options() {
                self.pattern += &self.option_letters();
                // `(?i)` changes the options of the group that it stands in.
                if self.eat(")") {
                    self.pattern.push(')');
                    return;
                }
            }
        }
        if self.eat(":") {
            self.pattern.push(':');
        } else {
            self.seams.other();
        }
        self.seams.open_group();
        self.groups.push(group);
    }

    fn close_group(&mut self) {
        self.write(")");
        self.seams.close_group();
        let Some(group) = self.groups.pop() else {
            return;
        };
        self.options = group.outer;
        if group.has_anchor {
            self.note_anchor(group.start);
        }
    }

    /// Takes the letters of `(?i-m:…)` or `(?i-m)`, if that is what follows.
    fn take_options(&mut self) -> bool {
        let after = self
            .rest
            .trim_start_matches(|flag| "imxadu-".contains(flag));
        let letters = &self.rest[..self.rest.len() - after.len()];
        let (on, off) = letters.split_once('-').unwrap_or((letters, ""));
        if letters.is_empty() || !after.starts_with([':', ')']) || off.contains(['a', 'd', 'u']) {
            return false;
        }
        self.rest = after;
        for (at, letter) in letters.char_indices() {
            let is_on = at < on.len();
            match letter {
                'i' => self.options.flags.ignore_case = is_on,
                'm' => self.options.flags.multiline = is_on,
                'x' => self.options.flags.extended = is_on,
                'a' => self.options.charset = Charset::Ascii,
                'd' => self.options.charset = Charset::Mixed,
                'u' => self.options.charset = Charset::Unicode,
                _ => {}
            }
        }
        true
    }

    /// The present options in full, such as `i-mx`.
    fn option_letters(&self) -> String {
        let flags = self.options.flags;
        format!("{}-{}", flags.letters(true), flags.letters(false))
    }

    fn write_class(&mut self, class: &Class) -> Rewritten<()> {
        if let Some(letter) = class.only_letter() {
            self.letters(&letter.to_string(), &class.text());
            return Ok(());
        }
        if !self.options.flags.ignore_case || class.folds_as_in_the_engine() {
            self.piece(&class.text());
            return Ok(());
        }
        let (text, long_folds) = class.folded()?;
        // What a look-behind matches must have one length.
        if long_folds.is_empty() || self.groups.iter().any(|group| group.looks_behind) {
            self.piece(&text);
            return Ok(());
        }
        self.has_long_folds = true;
        if self.matches_long_folds {
            self.piece(&format!("(?:{text}|{})", long_folds.join("|")));
        } else {
            self.piece(&text);
        }
        Ok(())
    }
}
