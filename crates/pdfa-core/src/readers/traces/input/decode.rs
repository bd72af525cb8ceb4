//! Turning a file's bytes into UTF-8.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::traces::Encoding;
use crate::traces::error::{Fault, TraceError};

const UNPACK: &str = "unpack it first, or use gzip";
const EXPORT: &str = "save its table as CSV";

/// Formats that are named rather than read: where their signature stands, what it is, and advice.
const BINARY: [(usize, &[u8], &str, &str); 9] = [
    (0, b"PK\x03\x04", "a zip archive", UNPACK),
    (0, b"\x28\xB5\x2F\xFD", "a zstd file", UNPACK),
    (0, b"\xFD7zXZ\0", "an xz file", UNPACK),
    (4, b"1AY&SY", "a bzip2 file", UNPACK),
    (0, b"7z\xBC\xAF\x27\x1C", "a 7z archive", UNPACK),
    (256, b"\0ustar", "a tar archive", "unpack it first"),
    (0, b"PAR1\x15", "a Parquet file", EXPORT),
    (0, b"\xD0\xCF\x11\xE0", "an Excel workbook (xls)", EXPORT),
    (0, b"SQLite format 3\0", "an SQLite database", EXPORT),
];

type Bytes<'a> = Box<dyn Read + 'a>;

/// Unzips gzip, and decodes by the byte order mark, else `encoding`, else the XML declaration.
/// With none of them the bytes pass unchecked, since a format may not use them all.
pub(super) fn decode(
    bytes: Bytes<'_>,
    encoding: Option<Encoding>,
) -> Result<Bytes<'_>, TraceError> {
    let (mut start, mut bytes) = peek(bytes)?;
    if start.starts_with(b"\x1F\x8B") {
        (start, bytes) = peek(Box::new(MultiGzDecoder::new(bytes)))?;
    }
    refuse_binary(&start)?;
    let marked = encoding_rs::Encoding::for_bom(&start).map(|(marked, _)| marked);
    Ok(match marked.or(encoding.map(|given| given.0)).or_else(|| declared(&start)) {
        Some(encoding) if encoding != encoding_rs::UTF_8 => {
            Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(bytes))
        }
        _ => bytes,
    })
}

/// The first bytes, and a reader that still has them. On a pipe it waits for one line at most.
fn peek(mut bytes: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let (mut start, mut block) = (Vec::new(), [0; 4096]);
    while start.len() < 512 && !start.contains(&b'\n') {
        match read_some(&mut bytes, &mut block)? {
            0 => return Ok((start.clone(), Box::new(Cursor::new(start)))),
            count => start.extend(&block[..count]),
        }
    }
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

/// One read, which a signal does not break off.
pub(super) fn read_some(bytes: &mut impl Read, block: &mut [u8]) -> io::Result<usize> {
    loop {
        match bytes.read(block) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

fn refuse_binary(start: &[u8]) -> Result<(), Fault> {
    let has =
        |at: usize, signature| start.get(at..).is_some_and(|rest| rest.starts_with(signature));
    let Some(&(_, _, kind, advice)) = BINARY.iter().find(|(at, signature, ..)| has(*at, signature))
    else {
        return Ok(());
    };
    // A workbook is a zip archive. The name of its first member starts at byte 30.
    let members = ["[Content_Types].xml", "_rels/", "docProps/", "xl/"];
    Err(if members.iter().any(|member| has(30, member.as_bytes())) {
        Fault::Binary { kind: "an Excel workbook (xlsx)", advice: EXPORT }
    } else {
        Fault::Binary { kind, advice }
    })
}

#[cfg(feature = "raw-logs")]
fn declared(start: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let text = start.utf8_chunks().next()?.valid();
    let quick_xml::events::Event::Decl(declaration) =
        quick_xml::Reader::from_str(text).read_event().ok()?
    else {
        return None;
    };
    // A declaration that could be read as ASCII is wrong if it says UTF-16.
    Some(Encoding::from_label(&declaration.encoding()?.ok()?)?.0.output_encoding())
}

#[cfg(not(feature = "raw-logs"))]
fn declared(_: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    None
}
