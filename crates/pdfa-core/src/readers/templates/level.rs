//! How severe a line says that it is, in the spellings of the common loggers.

/// The levels that loggers share, from the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
    Fatal,
}

/// A line whose header is not known has its level among so many first fields.
const LEADING_FIELDS: usize = 8;

impl Level {
    pub const ALL: [Self; 5] = [Self::Debug, Self::Info, Self::Warn, Self::Error, Self::Fatal];

    pub fn name(self) -> &'static str {
        ["debug", "info", "warn", "error", "fatal"][self as usize]
    }

    pub fn is_error(self) -> bool {
        self >= Self::Error
    }

    /// The level that a word spells, in any letter case.
    pub fn of_word(word: &str) -> Option<Self> {
        let mut buffer = [0; 16];
        let lower = buffer.get_mut(..word.len())?;
        lower.copy_from_slice(word.as_bytes());
        lower.make_ascii_lowercase();
        Some(match &*lower {
            b"debug" | b"trace" | b"verbose" | b"fine" | b"finer" | b"finest" | b"dbg"
            | b"dbug" | b"debu" | b"trc" | b"trce" | b"trac" | b"vrb" | b"d" | b"v" => Self::Debug,
            b"info" | b"information" | b"informational" | b"notice" | b"inf" | b"i" => Self::Info,
            b"warn" | b"warning" | b"wrn" | b"w" => Self::Warn,
            b"error" | b"err" | b"eror" | b"erro" | b"severe" | b"fail" | b"e" => Self::Error,
            b"fatal" | b"crit" | b"critical" | b"alert" | b"emerg" | b"emergency" | b"panic"
            | b"dpanic" | b"ftl" | b"fata" | b"pani" | b"pnc" | b"f" => Self::Fatal,
            _ => return None,
        })
    }

    /// The level in a field with this key. The key says on which scale a number is.
    pub fn of_field(key: &str, value: &str) -> Option<Self> {
        // Serilog leaves the level out of ordinary lines.
        let value = if key == "@l" && value.is_empty() { "info" } else { value };
        let Ok(number) = value.parse::<u8>() else { return Self::of_word(value) };
        // The least numbers of `Info`, `Warn`, `Error` and `Fatal`.
        let least = match key {
            "severityNumber" | "SeverityNumber" | "severity_number" => [9, 13, 17, 21],
            "levelno" => [20, 30, 40, 50],
            _ if number < 8 => return Some(Self::of_syslog(number)),
            // Pino and Bunyan.
            _ => [30, 40, 50, 60],
        };
        Some(Self::ALL[least.partition_point(|&least| least <= number)])
    }

    fn of_syslog(priority: u8) -> Self {
        match priority % 8 {
            0..=2 => Self::Fatal,
            3 => Self::Error,
            4 => Self::Warn,
            5 | 6 => Self::Info,
            _ => Self::Debug,
        }
    }

    /// A level that is joined to the start of a line, and how many bytes belong to it: syslog's
    /// `<131>`, klog's `E` before its date, or Python's `ERROR:logger:`.
    #[inline]
    pub(super) fn of_prefix(line: &[u8]) -> Option<(Self, usize)> {
        let text = |end: usize| str::from_utf8(&line[..end]).ok();
        match line {
            [b'<', b'0'..=b'9', ..] => {
                let end = line.iter().take(5).position(|&byte| byte == b'>')?;
                Some((Self::of_syslog(text(end)?[1..].parse().ok()?), end + 1))
            }
            [b'I' | b'W' | b'E' | b'F', b'0'..=b'9', ..] => {
                let digits = line[1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                let has_time = matches!(line[1 + digits..], [b' ', _, _, b':', ..]);
                Some((Self::of_word(text(1)?).filter(|_| digits >= 4 && has_time)?, 1))
            }
            [b'A'..=b'Z', b'A'..=b'Z', ..] => {
                let end = line.iter().position(|byte| !byte.is_ascii_uppercase())?;
                let logger = line[end..].strip_prefix(b":")?;
                let length = logger.iter().position(|byte| b": ".contains(byte))?;
                let level = Self::of_word(text(end)?).filter(|_| logger[length] == b':')?;
                Some((level, end + length + 2))
            }
            _ => None,
        }
    }

    /// The level's word in a field such as Celery's `ERROR/MainProcess`.
    pub(super) fn before_slash(field: &[u8]) -> Option<&[u8]> {
        let word = &field[..field.iter().position(|byte| !byte.is_ascii_uppercase())?];
        let is_joined = word.len() > 3 && field[word.len()] == b'/';
        is_joined.then(|| Self::of_word(str::from_utf8(word).ok()?).map(|_| word))?
    }

    /// The level of a line whose header is not known.
    pub fn of_line(line: &str) -> Option<Self> {
        let prefixed = Self::of_prefix(line.as_bytes()).map(|(level, _)| level);
        prefixed
            .or_else(|| line.split([' ', '\t', '|']).take(LEADING_FIELDS).find_map(Self::marked))
    }

    /// The level in a field that is plainly no word of a sentence: `ERROR`, `app.ERROR:`, `panic:`,
    /// `[core:error]` or `level=error`.
    pub(super) fn marked(field: &str) -> Option<Self> {
        // Logrus writes `ERRO[0012]`.
        let field =
            field.split_once('[').map(|it| it.0).filter(|it| !it.is_empty()).unwrap_or(field);
        let bare = field.trim_matches(['[', ']', '<', '>', ':', ',', '"']);
        let (before, word) = bare.rsplit_once([':', '.', '=', '"']).unwrap_or(("", bare));
        let is_marked = match before.trim_end_matches('=') {
            "level" | "lvl" | "severity" => true,
            _ if field.contains('=') => false,
            "" if field.ends_with(':') => true,
            _ => field.ends_with(']') || word.bytes().all(|byte| byte.is_ascii_uppercase()),
        };
        Self::of_word(Some(word).filter(|word| is_marked && word.len() > 2)?)
    }
}
