//! Compiled patterns: the only module that touches PCRE2.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};
use std::rc::Rc;

use pcre2_sys::*;

use super::run::Run;
use super::{PREG_BACKTRACK_LIMIT_ERROR, PREG_BAD_UTF8_ERROR, PREG_BAD_UTF8_OFFSET_ERROR, PREG_INTERNAL_ERROR};
use super::{PREG_JIT_STACKLIMIT_ERROR, PREG_RECURSION_LIMIT_ERROR};
use crate::convert::{is_space, str_to_int};
use crate::library::multibyte::utf8::announced_len;
use crate::library::strings::{ByteSet, trim_start_by};
use crate::{Arr, Context, Key, Result, Str, Value};

/// More cached patterns than this empty the cache.
const MAX_CACHED: usize = 4096;

type Recent = RefCell<Option<(Str, Rc<Regex>)>>;

/// A context's patterns and matching resources.
pub(super) struct Engine {
    /// Pattern text to its index in `patterns`.
    index: RefCell<Arr>,
    patterns: RefCell<Vec<Rc<Regex>>>,
    /// By the address of the pattern's text, which is kept alive: a lookup with a comparison or two.
    recent: [[Recent; 2]; 128],
    settings: NonNull<pcre2_match_context_8>,
    /// The last long subject found to be UTF-8, so that matching at many offsets checks it once.
    valid_subject: Cell<Str>,
    pub(super) last_error: Cell<i64>,
}

/// What outlives a request: the patterns that have been compiled, and the stack that their machine code runs on.
struct Compiler {
    known: RefCell<HashMap<Vec<u8>, Rc<Compiled>>>,
    jit_stack: *mut pcre2_jit_stack_8,
}

impl Default for Compiler {
    fn default() -> Compiler {
        // SAFETY: a plain constructor; a null stack makes PCRE2 use its default.
        let jit_stack = unsafe { pcre2_jit_stack_create_8(32 * 1024, 192 * 1024, ptr::null_mut()) };
        Compiler { known: RefCell::default(), jit_stack }
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: it is ours, or null, and the contexts that used it are gone.
        unsafe { pcre2_jit_stack_free_8(self.jit_stack) };
    }
}

impl Compiler {
    fn regex(&self, pattern: &[u8]) -> std::result::Result<Regex, String> {
        let found = self.known.borrow().get(pattern).cloned();
        let compiled = match found {
            Some(compiled) => compiled,
            None => {
                let (compiled, mut known) = (Rc::new(Compiled::new(pattern)?), self.known.borrow_mut());
                if known.len() == MAX_CACHED {
                    known.clear();
                }
                known.entry(pattern.into()).or_insert(compiled).clone()
            }
        };
        let names = compiled.group_names.iter().map(|name| name.as_deref().map(Str::new)).collect();
        Ok(Regex { compiled, names, full_match: Default::default() })
    }
}

impl Default for Engine {
    fn default() -> Engine {
        // SAFETY: a plain constructor, and the stack outlives the context.
        unsafe {
            let settings = NonNull::new(pcre2_match_context_create_8(ptr::null_mut())).expect("memory for PCRE2");
            pcre2_jit_stack_assign_8(settings.as_ptr(), None, crate::worker_state::<Compiler>().jit_stack.cast());
            let (index, patterns, valid_subject, last_error) = Default::default();
            Engine {
                index,
                patterns,
                recent: [const { [const { RefCell::new(None) }; 2] }; _],
                settings,
                valid_subject,
                last_error,
            }
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // SAFETY: it is ours.
        unsafe { pcre2_match_context_free_8(self.settings.as_ptr()) };
    }
}

impl Engine {
    /// The compiled pattern; `None`, after a warning, if it is malformed.
    #[inline(always)]
    pub(super) fn regex(&self, cx: &Context, pattern: &Str) -> Result<Option<Rc<Regex>>> {
        let pair = self.place_of(pattern);
        for recent in pair {
            match &*recent.borrow() {
                Some((text, regex)) if text.address() == pattern.address() => return Ok(Some(regex.clone())),
                _ => {}
            }
        }
        self.regex_by_text(cx, pattern, pair)
    }

    #[inline(always)]
    fn place_of(&self, pattern: &Str) -> &[Recent; 2] {
        &self.recent[pattern.address().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 57]
    }

    pub(super) fn knows(&self, pattern: &Str) -> bool {
        self.index.borrow().get_name(pattern).is_some()
    }

    #[inline(never)]
    fn regex_by_text(&self, cx: &Context, pattern: &Str, [newer, older]: &[Recent; 2]) -> Result<Option<Rc<Regex>>> {
        let index = self.index.borrow().get_name(pattern).and_then(Value::as_int);
        let regex = match index {
            Some(index) => Some(self.patterns.borrow()[index as usize].clone()),
            None => self.compile_and_keep(cx, pattern)?,
        };
        older.replace(newer.replace(regex.clone().map(|regex| (pattern.clone(), regex))));
        Ok(regex)
    }

    #[cold]
    fn compile_and_keep(&self, cx: &Context, pattern: &Str) -> Result<Option<Rc<Regex>>> {
        let regex = match crate::worker_state::<Compiler>().regex(pattern) {
            Ok(regex) => Rc::new(regex),
            Err(problem) => {
                self.last_error.set(PREG_INTERNAL_ERROR);
                return cx.warn_in_function(problem).map(|()| None);
            }
        };
        self.set_limit(cx);
        let (mut index, mut patterns) = (self.index.borrow_mut(), self.patterns.borrow_mut());
        if patterns.len() == MAX_CACHED {
            (*index, *patterns) = Default::default();
        }
        index.insert(Key::Str(pattern), patterns.len().into());
        patterns.push(regex.clone());
        Ok(Some(regex))
    }

    /// Applies `pcre.backtrack_limit`.
    fn set_limit(&self, cx: &Context) {
        let limit = cx.ini("pcre.backtrack_limit").map_or(1_000_000, |limit| str_to_int(&limit));
        // SAFETY: the settings are ours.
        unsafe { pcre2_set_match_limit_8(self.settings.as_ptr(), limit as u32) };
    }

    /// Prepares to match `regex` against `subject` from `start`. If the subject is not fit for it, it has failed already.
    #[inline(always)]
    pub(super) fn matcher<'a>(&'a self, regex: &'a Regex, subject: &'a Str, start: usize) -> Matcher<'a> {
        let error = if regex.utf { self.check_utf8(regex, subject, start) } else { 0 };
        self.last_error.set(error);
        // Looking through a long subject could cost more than a match near an offset.
        let run = regex.run.as_deref().filter(|_| !regex.utf || (subject.len() <= 256 && subject.is_ascii()));
        Matcher {
            engine: self,
            regex,
            run,
            subject,
            next: if error == 0 { start } else { usize::MAX },
            after_empty: false,
        }
    }

    fn check_utf8(&self, regex: &Regex, subject: &Str, start: usize) -> i64 {
        if start > 0 && subject.get(start).is_some_and(|byte| byte & 0xc0 == 0x80) {
            return PREG_BAD_UTF8_OFFSET_ERROR;
        }
        let known = self.valid_subject.take();
        let valid = known.address() == subject.address() || simdutf8::basic::from_utf8(subject).is_ok();
        self.valid_subject.set(if valid && subject.len() > 256 { subject.clone() } else { known });
        // PCRE2 looks only at what a match can reach.
        let reach = || (0..start).rev().filter(|&at| subject[at] & 0xc0 != 0x80).take(regex.lookbehind).last();
        if valid || simdutf8::basic::from_utf8(&subject[reach().unwrap_or(start)..]).is_ok() {
            0
        } else {
            PREG_BAD_UTF8_ERROR
        }
    }
}

/// A pattern, with the PHP values that its matches share.
pub(super) struct Regex {
    compiled: Rc<Compiled>,
    /// By group; empty if none has a name.
    pub(super) names: Vec<Option<Str>>,
    /// An array with the keys of a match in which every group took part.
    pub(super) full_match: std::cell::OnceCell<Arr>,
}

impl std::ops::Deref for Regex {
    type Target = Compiled;

    #[inline(always)]
    fn deref(&self) -> &Compiled {
        &self.compiled
    }
}

pub(super) struct Compiled {
    code: NonNull<pcre2_code_8>,
    /// Holds the last match, until the next use of this pattern.
    data: NonNull<pcre2_match_data_8>,
    offsets: *const [usize; 2],
    jitted: bool,
    pub(super) utf: bool,
    /// With the whole match.
    pub(super) group_count: usize,
    group_names: Vec<Option<Vec<u8>>>,
    pub(super) may_mark: bool,
    anchored: bool,
    /// In characters.
    lookbehind: usize,
    /// What every subject that matches starts with.
    prefix: Vec<u8>,
    /// For an anchored pattern: the bytes that a match can start with, if it cannot be empty and PCRE2 knows them.
    starts: Option<Box<ByteSet>>,
    run: Option<Box<Run>>,
}

impl Compiled {
    fn new(pattern: &[u8]) -> std::result::Result<Compiled, String> {
        let (body, modifiers) = split_delimiters(pattern)?;
        let (mut options, mut extra) = (0, 0);
        for &modifier in modifiers {
            options |= match modifier {
                b'i' => PCRE2_CASELESS,
                b'm' => PCRE2_MULTILINE,
                b'n' => PCRE2_NO_AUTO_CAPTURE,
                b's' => PCRE2_DOTALL,
                b'x' => PCRE2_EXTENDED,
                b'A' => PCRE2_ANCHORED,
                b'D' => PCRE2_DOLLAR_ENDONLY,
                b'U' => PCRE2_UNGREEDY,
                b'J' => PCRE2_DUPNAMES,
                b'u' => PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C,
                b'r' | b'S' | b'X' | b' ' | b'\n' | b'\r' => 0,
                0 => return Err("NUL byte is not a valid modifier".into()),
                other => return Err(format!("Unknown modifier '{}'", char::from(other))),
            };
            extra |= if modifier == b'r' { PCRE2_EXTRA_CASELESS_RESTRICT } else { 0 };
        }
        let (mut error, mut offset) = (0, 0);
        // SAFETY: the pointers are valid for the lengths given, and each answer is read with its documented type.
        unsafe {
            let context = pcre2_compile_context_create_8(ptr::null_mut());
            pcre2_set_compile_extra_options_8(context, extra);
            let code = pcre2_compile_8(body.as_ptr(), body.len(), options, &mut error, &mut offset, context);
            pcre2_compile_context_free_8(context);
            let Some(code) = NonNull::new(code) else {
                let mut message = [0; 256];
                let len = pcre2_get_error_message_8(error, message.as_mut_ptr(), message.len()).max(0) as usize;
                return Err(format!(
                    "Compilation failed: {} at offset {offset}",
                    String::from_utf8_lossy(&message[..len])
                ));
            };
            // The JIT's code reads past the end of a subject, harmlessly, which valgrind would report.
            let jitted = !cfg!(tine_malloc)
                && pcre2_jit_compile_8(code.as_ptr(), PCRE2_JIT_COMPLETE) >= 0
                && info::<usize>(code, PCRE2_INFO_JITSIZE) > 0;
            let data = NonNull::new(pcre2_match_data_create_from_pattern_8(code.as_ptr(), ptr::null_mut()))
                .expect("memory for PCRE2");
            let group_count = info::<u32>(code, PCRE2_INFO_CAPTURECOUNT) as usize + 1;
            let mut names = Vec::new();
            for index in 0..info::<u32>(code, PCRE2_INFO_NAMECOUNT) {
                let table = info::<usize>(code, PCRE2_INFO_NAMETABLE) as *const u8;
                let entry = table.add((index * info::<u32>(code, PCRE2_INFO_NAMEENTRYSIZE)) as usize);
                names.resize(group_count, None);
                names[usize::from(u16::from_be_bytes(*entry.cast()))] =
                    Some(CStr::from_ptr(entry.add(2).cast()).to_bytes().to_vec());
            }
            let is_literal = options & (PCRE2_CASELESS | PCRE2_MULTILINE | PCRE2_EXTENDED) == 0;
            let prefix = if is_literal { anchored_prefix(body) } else { Vec::new() };
            let mut regex = Compiled {
                starts: first_bytes(code),
                run: None,
                code,
                data,
                offsets: pcre2_get_ovector_pointer_8(data.as_ptr()).cast(),
                jitted,
                utf: info::<u32>(code, PCRE2_INFO_ALLOPTIONS) & PCRE2_UTF != 0,
                group_count,
                group_names: names,
                prefix,
                lookbehind: info::<u32>(code, PCRE2_INFO_MAXLOOKBEHIND) as usize,
                anchored: info::<u32>(code, PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED != 0,
                may_mark: body.windows(2).any(|pair| pair == b"(*"),
            };
            let matches = |subject: &[u8]| {
                pcre2_match_8(code.as_ptr(), subject.as_ptr(), subject.len(), 0, 0, data.as_ptr(), ptr::null_mut()) > 0
            };
            if options & (PCRE2_MULTILINE | PCRE2_EXTENDED | PCRE2_ANCHORED | PCRE2_UNGREEDY) == 0 {
                regex.run = Run::of(body, matches).map(Box::new);
            }
            Ok(regex)
        }
    }
}

/// # Safety
/// `T` is the type that PCRE2 documents for `what`.
unsafe fn info<T: Default>(code: NonNull<pcre2_code_8>, what: u32) -> T {
    let mut answer = T::default();
    // SAFETY: the caller's contract.
    unsafe { pcre2_pattern_info_8(code.as_ptr(), what, (&raw mut answer).cast::<c_void>()) };
    answer
}

fn first_bytes(code: NonNull<pcre2_code_8>) -> Option<Box<ByteSet>> {
    // SAFETY: each answer is read with its documented type, and the bitmap is null or has 32 bytes.
    let (is_anchored, first, bitmap) = unsafe {
        (
            info::<u32>(code, PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED != 0,
            (info::<u32>(code, PCRE2_INFO_FIRSTCODETYPE) == 1)
                .then(|| info::<u32>(code, PCRE2_INFO_FIRSTCODEUNIT) as u8),
            (info::<usize>(code, PCRE2_INFO_FIRSTBITMAP) as *const [u8; 32]).as_ref(),
        )
    };
    // Whether case matters for a first byte is not told.
    let can_start = |&byte: &u8| match bitmap {
        Some(bitmap) => bitmap[usize::from(byte / 8)] >> (byte % 8) & 1 == 1,
        None => !byte.is_ascii() || first.is_some_and(|first| !first.is_ascii() || first.eq_ignore_ascii_case(&byte)),
    };
    (is_anchored && (first.is_some() || bitmap.is_some()))
        .then(|| Box::new(ByteSet::of(&(0..=255).filter(can_start).collect::<Vec<_>>())))
}

impl Drop for Compiled {
    fn drop(&mut self) {
        // SAFETY: both are ours.
        unsafe {
            pcre2_match_data_free_8(self.data.as_ptr());
            pcre2_code_free_8(self.code.as_ptr());
        }
    }
}

/// The literal text after a leading `^`, unless the pattern may have an alternative without it.
fn anchored_prefix(body: &[u8]) -> Vec<u8> {
    let (mut prefix, mut rest) =
        (Vec::new(), body.strip_prefix(b"^").filter(|_| !may_have_top_alternative(body)).unwrap_or_default());
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', byte, after @ ..] if byte.is_ascii_punctuation() => (*byte, after),
            [byte, after @ ..] if byte.is_ascii() && !b"\\^$.[|()?*+{".contains(byte) => (*byte, after),
            _ => break,
        };
        prefix.push(byte);
    }
    // A quantifier may make the last byte optional, even from behind a comment or an empty `\E`.
    prefix.truncate(prefix.len().saturating_sub(usize::from(matches!(
        rest,
        [b'?' | b'*' | b'{', ..] | [b'\\', b'E' | b'Q', ..] | [b'(', b'?', b'#', ..]
    ))));
    prefix
}

/// False only if every `|` is surely inside a group or a class.
fn may_have_top_alternative(mut body: &[u8]) -> bool {
    let (has_bar, mut depth, mut in_class) = (body.contains(&b'|'), 0, false);
    while let [byte, after @ ..] = body
        && has_bar
    {
        match (byte, after) {
            // In these, brackets may be plain text.
            (b'\\', [b'Q' | b'c' | b'E', ..]) | (b'[', [b']' | b':', ..] | [b'^', b']', ..]) | (b'(', [b'*', ..]) => {
                return true;
            }
            (b'(', [b'?', next, ..]) if !b":=!<P>|".contains(next) => return true,
            (b'[' | b']', _) => in_class = *byte == b'[',
            (b'(' | b')', _) if !in_class => depth += if *byte == b'(' { 1 } else { -1 },
            (b'|', _) if !in_class && depth == 0 => return true,
            _ => {}
        }
        body = after.get(usize::from(*byte == b'\\')..).unwrap_or_default();
    }
    false
}

fn split_delimiters(pattern: &[u8]) -> std::result::Result<(&[u8], &[u8]), String> {
    let [open, rest @ ..] = trim_start_by(pattern, is_space) else { return Err("Empty regular expression".into()) };
    if open.is_ascii_alphanumeric() || matches!(open, b'\\' | 0) {
        return Err("Delimiter must not be alphanumeric, backslash, or NUL byte".into());
    }
    let close = b"([{<".iter().position(|bracket| bracket == open).map_or(*open, |index| b")]}>"[index]);
    let (mut at, mut depth) = (0, 0);
    while let Some(&byte) = rest.get(at) {
        if byte == close && depth == 0 {
            return Ok((&rest[..at], &rest[at + 1..]));
        }
        depth += i32::from(byte == *open) - i32::from(byte == close);
        at += 1 + usize::from(byte == b'\\');
    }
    Err(format!("No ending {}delimiter '{}' found", if close == *open { "" } else { "matching " }, char::from(close)))
}

/// Goes through the matches in one subject.
pub(super) struct Matcher<'a> {
    engine: &'a Engine,
    pub(super) regex: &'a Regex,
    pub(super) subject: &'a Str,
    run: Option<&'a Run>,
    next: usize,
    /// After an empty match, the next may not be empty at the same place.
    pub(super) after_empty: bool,
}

/// One match. It is valid only until its pattern is used again, so it must be read before user code runs.
#[derive(Clone, Copy)]
pub(super) struct Match<'a> {
    pub(super) regex: &'a Regex,
    pub(super) subject: &'a Str,
    /// One more than the last group that took part.
    pub(super) count: usize,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl<'a> Match<'a> {
    /// The group's offset and text, if it took part.
    #[inline(always)]
    pub(super) fn group(&self, index: usize) -> Option<(usize, &'a [u8])> {
        if index == 0 {
            return Some((self.start, &self.subject[self.start..self.end]));
        }
        // SAFETY: PCRE2 has set the first `count` pairs.
        let [start, end] = (index < self.count).then(|| unsafe { *self.regex.offsets.add(index) })?;
        Some((start, self.subject.get(start..end)?))
    }

    #[inline]
    pub(super) fn mark(&self) -> Option<Str> {
        // SAFETY: a mark is null, or a NUL-terminated name within the compiled pattern.
        unsafe {
            let mark = self
                .regex
                .may_mark
                .then(|| pcre2_get_mark_8(self.regex.data.as_ptr()))
                .filter(|mark| !mark.is_null())?;
            Some(Str::new(CStr::from_ptr(mark.cast()).to_bytes()))
        }
    }
}

impl<'a> Matcher<'a> {
    /// Whether matching stopped on an error.
    pub(super) fn failed(&self) -> bool {
        self.next == usize::MAX
    }

    #[inline]
    fn execute(&self, options: u32) -> i32 {
        let (regex, subject) = (self.regex, self.subject);
        let run = if regex.jitted { pcre2_jit_match_8 } else { pcre2_match_8 };
        let options = options | PCRE2_NO_UTF_CHECK;
        // SAFETY: `next` is within the subject, at a character's start if the pattern needs UTF-8, which was checked.
        unsafe {
            run(
                regex.code.as_ptr(),
                subject.as_ptr(),
                subject.len(),
                self.next,
                options,
                regex.data.as_ptr(),
                self.engine.settings.as_ptr(),
            )
        }
    }

    #[inline(always)]
    pub(super) fn next_match(&mut self, cx: &Context) -> Option<Match<'a>> {
        if let Some(run) = self.run {
            let [start, end] = run.find(self.subject, self.next)?;
            self.next = end;
            return Some(Match { regex: self.regex, subject: self.subject, count: 1, start, end });
        }
        let prefix = &self.regex.prefix;
        let is_misplaced = |starts: &ByteSet| !self.subject.get(self.next).is_some_and(|&byte| starts.has(byte));
        if self.next > self.subject.len()
            || (self.regex.starts.as_deref().is_some_and(is_misplaced) && !self.after_empty)
            || !self.subject.get(..prefix.len()).is_some_and(|start| crate::string::same_bytes(start, prefix))
        {
            return None;
        }
        let mut options = if self.after_empty { PCRE2_NOTEMPTY_ATSTART } else { 0 };
        let mut count = self.execute(options);
        if count == PCRE2_ERROR_NOMATCH && self.after_empty && self.regex.anchored && self.next < self.subject.len() {
            // A search would move on by itself.
            self.next += if self.regex.utf { announced_len(self.subject[self.next]) } else { 1 };
            options = 0;
            count = self.execute(options);
        }
        if count < PCRE2_ERROR_NOMATCH {
            count = self.retry(cx, count, options);
        }
        // SAFETY: after a match the first pair is set.
        let [start, end] = (count > 0).then(|| unsafe { *self.regex.offsets })?;
        if end < start {
            self.fail(PREG_INTERNAL_ERROR);
            return None;
        }
        (self.next, self.after_empty) = (end, start == end);
        Some(Match { regex: self.regex, subject: self.subject, count: count as usize, start, end })
    }

    /// The limit is read from the settings only when a pattern is compiled, so it may have been raised since.
    #[cold]
    fn retry(&mut self, cx: &Context, mut outcome: i32, options: u32) -> i32 {
        if outcome == PCRE2_ERROR_MATCHLIMIT {
            self.engine.set_limit(cx);
            outcome = self.execute(options);
        }
        match outcome {
            PCRE2_ERROR_NOMATCH.. => {}
            PCRE2_ERROR_MATCHLIMIT => self.fail(PREG_BACKTRACK_LIMIT_ERROR),
            PCRE2_ERROR_DEPTHLIMIT => self.fail(PREG_RECURSION_LIMIT_ERROR),
            PCRE2_ERROR_JIT_STACKLIMIT => self.fail(PREG_JIT_STACKLIMIT_ERROR),
            _ => self.fail(PREG_INTERNAL_ERROR),
        }
        outcome
    }

    fn fail(&mut self, error: i64) {
        self.engine.last_error.set(error);
        self.next = usize::MAX;
    }
}
