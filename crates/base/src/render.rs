//! A diagnostic as a person reads it: the source line with the place marked.

use annotate_snippets::{AnnotationKind, Group, Level as Severity, Origin, Renderer, Snippet};

use crate::{Diagnostic, Level, Location};

/// How much of a long line is shown on each side of the place.
const LINE_MARGIN: usize = 400;

impl Diagnostic {
    /// The message, the source line, the hints and the related places, for a terminal.
    pub fn render(&self, level: Level, color: bool) -> String {
        let severity = match level {
            Level::Warning => Severity::WARNING.with_name("Warning"),
            _ if level > Level::Warning => Severity::ERROR.with_name("Error"),
            _ => Severity::NOTE.with_name("Notice"),
        };
        let mut main = Group::with_title(severity.primary_title(self.message()));
        if let Some(location) = self.location() {
            main = show(main, location, AnnotationKind::Primary);
        }
        for hint in self.hints() {
            main = main.element(Severity::HELP.message(hint));
        }
        let related = self.labels().iter().map(|label| {
            let group = Group::with_title(Severity::NOTE.secondary_title(&label.text));
            show(group, &label.location, AnnotationKind::Context)
        });
        let groups: Vec<_> = std::iter::once(main).chain(related).collect();
        let renderer = if color {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&groups)
    }
}

/// Adds the marked source line to `group`, or only the file and line if the text cannot be shown.
fn show<'a>(group: Group<'a>, location: &'a Location, kind: AnnotationKind) -> Group<'a> {
    let (source, span) = match location {
        Location::Span { source, span } => (source, span),
        Location::Line { .. } => return group.element(Origin::path(location.to_string())),
    };
    let text = source.text();
    let start = text.floor_char_boundary(span.start as usize);
    let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
    let line_end = text[start..]
        .find(['\r', '\n'])
        .map_or(text.len(), |at| start + at);
    if start - line_start > LINE_MARGIN {
        return group.element(Origin::path(location.to_string()));
    }
    let shown_end = text.floor_char_boundary(line_end.min(start + LINE_MARGIN));
    let end = text.floor_char_boundary((span.end as usize).clamp(start, shown_end));
    let snippet = Snippet::source(&text[line_start..shown_end])
        .path(source.name().as_str())
        .line_start(source.line(span.start) as usize)
        .annotation(kind.span(start - line_start..end - line_start));
    group.element(snippet)
}

#[cfg(test)]
mod tests {
    use crate::{Level, Source, Span, error};

    #[test]
    fn marks_the_place_and_gives_the_cure() {
        let source = Source::file("site.pp", "file { '/a':\r\n  soruce => 'x',\r\n}\r\n");
        let text = error!("unknown attribute")
            .at(source.at(Span::new(16, 22)))
            .suggest("soruce", ["source", "mode"])
            .render(Level::Error, false);
        assert!(
            text.starts_with("Error: unknown attribute\n --> site.pp:2:3\n"),
            "{text}"
        );
        assert!(
            text.contains("2 |   soruce => 'x',\n  |   ^^^^^^\n"),
            "{text}"
        );
        assert!(text.ends_with("did you mean 'source'?"), "{text}");
    }

    #[test]
    fn a_place_at_the_end_or_on_a_huge_line_stays_short() {
        let source = Source::file("site.pp", "é".repeat(100_000) + "\n");
        for start in [0, 1, 150_001, 200_001, 300_000] {
            let text = error!("bad")
                .at(source.at(Span::new(start, start + 90_000)))
                .render(Level::Error, false);
            assert!(text.len() < 2000 && text.contains("site.pp"), "{text}");
        }
    }
}
