//! The fenced blocks of a Markdown text.

#[derive(Debug, PartialEq)]
pub struct Block<'a> {
    /// The line of the opening fence, from 1.
    pub line: usize,
    pub language: &'a str,
    pub code: String,
}

pub fn blocks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Block<'a>> {
    let mut lines = lines.zip(1..);
    let mut blocks = Vec::new();
    while let Some((text, line)) = lines.next() {
        let Some((indent, language)) = text.split_once("```") else { continue };
        if indent.trim().is_empty() {
            let body = lines.by_ref().map(|(text, _)| text).take_while(|text| text.trim() != "```");
            let code = body.flat_map(|text| [text.strip_prefix(indent).unwrap_or(text), "\n"]);
            blocks.push(Block { line, language: language.trim(), code: code.collect() });
        }
    }
    blocks
}

#[test]
fn blocks_keep_their_language_and_lose_their_indent() {
    let text =
        "Use ```sh``` blocks.\n```console\n$ a\n```\n1. Then:\n   ```sh\n   b\n    c\n   ```\n";
    let block = |line, language, code: &str| Block { line, language, code: code.to_owned() };
    assert_eq!(blocks(text.lines()), [block(2, "console", "$ a\n"), block(6, "sh", "b\n c\n")]);
}
