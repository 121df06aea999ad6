//! Bytes, and how each interpreter reads a file that is not plain UTF-8.
//!
//! Bytes are held as text. One that is no part of UTF-8 is a private-use character of its own.

use super::*;
use crate::source::Encoding;

const STRAY: u32 = 0xF700;
pub const RAW_MARK: &str = "\u{F7EF}\u{F7BB}\u{F7BF}";

fn stray(c: char) -> Option<u8> {
    u8::try_from((c as u32).checked_sub(STRAY)?).ok().filter(|byte| !byte.is_ascii())
}

fn has_stray(text: &str) -> bool {
    // Each starts with this byte in UTF-8.
    memchr::memchr(0xEF, text.as_bytes()).is_some() && text.chars().any(|c| stray(c).is_some())
}

pub fn from_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|byte| char::from_u32(STRAY + u32::from(*byte))));
    }
    text
}

pub fn to_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match stray(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// The encoding that one of the first two lines of a Python script declares.
fn declared_encoding(text: &str) -> Option<String> {
    text.lines().take(2).filter(|line| line.trim_start().starts_with('#')).find_map(|line| {
        let name = line.split_once("coding")?.1.strip_prefix([':', '='])?.trim_start();
        name.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next().map(codec)
    })
}

fn codec(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

impl Machine<'_, '_> {
    /// The bytes of a file that was read as `text`.
    pub fn stored_bytes(&self, path: &Path, text: String) -> String {
        let tree = self.run.scripts.tree();
        let is_same = |file: &Arc<File>| {
            file.encoding != Encoding::Utf8 && file.text == text.trim_start_matches('\u{feff}')
        };
        match tree.read(path).ok().filter(is_same).and_then(|_| tree.bytes(path).ok()) {
            // A byte order mark stays stray bytes until it is decoded, as Python's `json` takes it only in bytes.
            Some(bytes) if bytes.starts_with(b"\xEF\xBB\xBF") => {
                format!("{RAW_MARK}{}", from_bytes(&bytes[3..]))
            }
            Some(bytes) => from_bytes(&bytes),
            None => text,
        }
    }

    /// `host.decode(bytes, encoding, errors)`.
    pub fn decode(&mut self, bytes: &Name, encoding: &str, errors: &str) -> Eval {
        let name = codec(encoding);
        if name == "raw"
            || has_hole(bytes)
            || (bytes.is_ascii() && !name.starts_with("utf16") && !name.starts_with("ucs"))
        {
            return Ok(Value::Str(bytes.clone()));
        }
        let text = match name.as_str() {
            "" | "utf8" if !has_stray(bytes) => return Ok(Value::Str(bytes.clone())),
            "" | "utf8" => from_bytes(&to_bytes(bytes)),
            "utf8sig" => from_bytes(&to_bytes(bytes)).trim_start_matches('\u{feff}').to_owned(),
            "latin1" | "iso88591" | "binary" => to_bytes(bytes).into_iter().map(char::from).collect(),
            "ascii" if self.python => to_bytes(bytes).iter().map(|byte| from_bytes(&[*byte])).collect(),
            "utf16" | "utf16le" | "ucs2"
                if let (text, Encoding::Utf16Le) = crate::source::decode(to_bytes(bytes)) =>
            {
                if name == "utf16" { text } else { format!("\u{feff}{text}") }
            }
            _ => return Ok(self.unmodelled(&format!("the encoding `{encoding}`")).into_text()),
        };
        let Some(byte) = text.chars().find_map(stray) else { return Ok(text.into()) };
        Ok(match errors {
            "ignore" => text.replace(|c| stray(c).is_some(), ""),
            "" | "strict" => {
                return self.raise("UnicodeDecodeError", format!("the codec can't decode byte {byte:#x}"));
            }
            _ => text.replace(|c| stray(c).is_some(), "\u{fffd}"),
        }
        .into())
    }

    /// `host.encode(text, encoding, errors)`.
    pub fn encode(&mut self, text: &Name, encoding: &str, errors: &str) -> Eval {
        let most = match codec(encoding).as_str() {
            "" | "utf8" => return Ok(Value::Str(text.clone())),
            "latin1" | "iso88591" | "binary" => 0xFF,
            "ascii" => 0x7F,
            _ => return Ok(self.unmodelled(&format!("the encoding `{encoding}`")).into_text()),
        };
        if has_hole(text) {
            return Ok(Value::Str(text.clone()));
        }
        let mut bytes = Vec::new();
        for c in text.chars() {
            match errors {
                _ if c as u32 <= most => bytes.push(c as u8),
                "ignore" => {}
                "replace" => bytes.push(b'?'),
                _ => {
                    return self
                        .raise("UnicodeEncodeError", format!("'{encoding}' codec can't encode character"));
                }
            }
        }
        Ok(from_bytes(&bytes).into())
    }

    /// The text that holds bytes or a buffer; that of any other value.
    pub fn raw_text(&mut self, value: &Value) -> Eval<Name> {
        self.text(&self.own(value, "_raw").or(value.clone()))
    }

    /// Python's `bytes`.
    pub fn bytes(&mut self, raw: Value) -> Eval {
        let class = self.library_value("bytes")?.unwrap_or_default();
        let bytes = self.instance(&class, Kind::Plain);
        self.put(&bytes, "_raw", raw.into_text());
        Ok(bytes)
    }

    /// Raises what the interpreter does when it cannot read a script as source.
    pub fn check_source_encoding(&mut self, file: &Arc<File>) -> Eval<()> {
        let why = match file.encoding {
            Encoding::Utf8 | Encoding::Utf8Bom => return Ok(()),
            // Node replaces each stray byte, as we have.
            Encoding::Lossy if !self.python => return Ok(()),
            Encoding::Lossy if declared_encoding(&file.text).is_some_and(|name| name != "utf8") => {
                return Ok(());
            }
            // An imported module's comments are not decoded.
            Encoding::Lossy
                if !Arc::ptr_eq(file, &self.main)
                    && file
                        .text
                        .lines()
                        .all(|line| !line.split('#').next().unwrap_or("").contains('\u{fffd}')) =>
            {
                return Ok(());
            }
            Encoding::Lossy => "it is not saved as UTF-8, and declares no encoding",
            _ => "it is saved as UTF-16",
        };
        let at = file.text.find('\u{fffd}').unwrap_or(0);
        (self.file, self.span) = (file.clone(), Span::new(at, file.text.ceil_char_boundary(at + 1)));
        self.note(Act::Defect(Defect::Syntax(why.into())));
        self.raise("SyntaxError", why)
    }
}
