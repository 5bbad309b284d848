//! Turns a `.tlo` file back into TL text with explicit tags. The text is then checked like any other, and gives
//! diagnostics something to quote.

use foldhash::HashMap;
use tine_tl_wire::Reader;

use super::*;

const DEEPEST_NESTING: usize = 64;
const MOST_VARS_SEARCHED: usize = 64;

type Read<T> = Result<T, String>;

/// Whether the bytes start like a `.tlo` file.
pub fn is_tlo(bytes: &[u8]) -> bool {
    Reader::new(bytes).peek_nat().is_some_and(|tag| [SCHEMA_V2, SCHEMA_V3, SCHEMA_V4].contains(&tag))
}

pub(crate) fn to_text(bytes: &[u8]) -> Read<String> {
    // `%Int` would read as VK's dialect. The first pass learns the constructors, so that the second can write `int`.
    let first = pass(bytes, HashMap::default())?;
    Ok(pass(bytes, first.constructors)?.text)
}

fn pass<'a>(bytes: &'a [u8], constructors: HashMap<u32, &'a str>) -> Read<Tlo<'a>> {
    let (types, vars, text) = Default::default();
    let mut tlo = Tlo { reader: Reader::new(bytes), version: 0, types, constructors, vars, text, is_vk: true };
    let read = tlo.schema();
    // After running out of input the reader gives zeros, so its own error is the cause of any other.
    tlo.reader.status().map_err(|error| error.to_string())?;
    read?;
    tlo.reader.finish().map_err(|error| error.to_string())?;
    Ok(tlo)
}

struct Tlo<'a> {
    reader: Reader<'a>,
    version: u32,
    /// Names and numbers of constructors, by id.
    types: HashMap<u32, (&'a str, u32)>,
    /// A constructor's name, by the id of its type.
    constructors: HashMap<u32, &'a str>,
    /// The names of the current combinator's variables. An unnamed count has an empty one.
    vars: HashMap<u32, &'a str>,
    text: String,
    /// No primitive of another dialect has been seen.
    is_vk: bool,
}

impl<'a> Tlo<'a> {
    fn schema(&mut self) -> Read<()> {
        self.version = self.tag(&[SCHEMA_V2, SCHEMA_V3, SCHEMA_V4], "a schema")?;
        let _version_and_date = self.reader.array::<8>();
        for _ in 0..self.reader.nat() {
            self.tag(&[TYPE], "a type")?;
            let (id, name, constructors) = (self.reader.nat(), self.name()?, self.reader.nat());
            let _flags_and_params = self.reader.array::<16>();
            if self.types.insert(id, (name, constructors)).is_some() {
                return Err(self.fault("a second type with one id"));
            }
            if constructors == 0 && id != NAT_ID && id != TYPE_ID {
                self.text.extend(["Empty ", name, ";\n"]);
            }
        }
        for is_function in [false, true] {
            self.text.push_str(if is_function { "---functions---\n" } else { "" });
            for _ in 0..self.reader.nat() {
                self.combinator(is_function)?;
            }
        }
        Ok(())
    }

    fn fault(&self, what: &str) -> String {
        format!("{what} before byte {}", self.reader.offset())
    }

    fn tag(&mut self, tags: &[u32], what: &str) -> Read<u32> {
        let (offset, tag) = (self.reader.offset(), self.reader.nat());
        if tags.contains(&tag) { Ok(tag) } else { Err(format!("expected {what} at byte {offset}, found {tag:08x}")) }
    }

    /// Anything but a name could add syntax of its own to the text.
    fn name(&mut self) -> Read<&'a str> {
        let is_name =
            |name: &&str| *name == "#" || name.bytes().all(|b| b.is_ascii_alphanumeric() || b"._".contains(&b));
        str::from_utf8(self.reader.string()).ok().filter(is_name).ok_or_else(|| self.fault("an invalid name"))
    }

    fn combinator(&mut self, is_function: bool) -> Read<()> {
        let has_flags = self.tag(&[COMBINATOR, COMBINATOR_V4], "a combinator")? == COMBINATOR_V4;
        let (tag, name, type_id) = (self.reader.nat(), self.name()?, self.reader.nat());
        if !is_function && name != "_" {
            self.constructors.insert(type_id, name);
        }
        self.is_vk &= !matches!(name, "bytes" | "int53" | "int128" | "int256");
        self.vars.clear();
        let start = self.text.len();
        self.text += &format!("{name}#{tag:08x}");
        match self.tag(&[LEFT, LEFT_BUILT_IN], "a combinator's fields")? {
            LEFT => self.args(0)?,
            _ => self.text.push_str(" ?"),
        }
        self.tag(&[RIGHT], "a combinator's result")?;
        self.text.push_str(" = ");
        self.expr(0, false)?;
        self.text.push_str(";\n");
        let mut flags = if has_flags { self.reader.nat() } else { 0 };
        let mut annotations = String::new();
        if is_function && has_flags && self.is_vk && flags & 3 == 0 {
            annotations.push_str("@any ");
        }
        for (name, flag) in ANNOTATION_FLAGS {
            if flags & flag == flag {
                annotations.extend(["@", name, " "]);
                flags &= !flag;
            }
        }
        self.text.insert_str(start, &annotations);
        Ok(())
    }

    fn args(&mut self, depth: usize) -> Read<()> {
        let (defines_var, masked) =
            if self.version == SCHEMA_V2 { (MASKED, DEFINES_VAR) } else { (DEFINES_VAR, MASKED) };
        for _ in 0..self.reader.nat() {
            self.tag(&[ARG], "a field")?;
            let (name, flags) = (self.name()?, self.reader.nat());
            let var = (flags & defines_var != 0).then(|| self.reader.nat());
            let (open, close) = if flags & IN_BRACES != 0 { (" {", "}") } else { (" ", "") };
            self.text.extend([open, name, if name.is_empty() { "" } else { ":" }]);
            if flags & masked != 0 {
                let (mask, bit) = (self.var()?, self.reader.nat());
                self.text += &format!("{mask}.{bit}?");
            }
            self.text.push_str(if flags & CALL != 0 { "!" } else { "" });
            self.expr(depth, true)?;
            self.text.push_str(close);
            self.vars.extend(var.map(|var| (var, name)));
        }
        Ok(())
    }

    fn var(&mut self) -> Read<&'a str> {
        let var = self.reader.nat();
        self.vars.get(&var).copied().ok_or_else(|| self.fault("an undefined variable"))
    }

    /// Empty for an unnamed count.
    fn nat(&mut self) -> Read<String> {
        let (tag, number) = (self.tag(&[NAT_CONST, NAT_CONST_LEGACY, NAT_VAR], "a nat")?, self.reader.nat());
        Ok(match (tag, number) {
            (NAT_VAR, 0) => self.var()?.to_owned(),
            (NAT_VAR, plus) => format!("({}+{plus})", self.var()?),
            _ => number.to_string(),
        })
    }

    fn expr(&mut self, depth: usize, in_parentheses: bool) -> Read<()> {
        if depth > DEEPEST_NESTING {
            return Err(self.fault("types nested too deeply"));
        }
        match self.tag(&[TYPE_VAR, ARRAY, TYPE_EXPR], "a type expression")? {
            TYPE_VAR => {
                let (name, flags) = (self.var()?, self.reader.nat());
                self.text.extend([if flags & BARE != 0 { "%" } else { "" }, name]);
            }
            ARRAY => {
                let count = self.nat()?;
                self.text.extend([count.as_str(), if count.is_empty() { "[" } else { "*[" }]);
                self.args(depth + 1)?;
                self.text.push_str(" ]");
            }
            _ => self.application(depth, in_parentheses)?,
        }
        Ok(())
    }

    fn application(&mut self, depth: usize, in_parentheses: bool) -> Read<()> {
        let (id, flags, args) = (self.reader.nat(), self.reader.nat(), self.reader.nat());
        let &(name, constructors) = self.types.get(&id).ok_or_else(|| self.fault("an undeclared type"))?;
        let (open, close) = if in_parentheses && args > 0 { ("(", ")") } else { ("", "") };
        let is_hidden = |name: &str| self.vars.len() > MOST_VARS_SEARCHED || self.vars.values().any(|&var| var == name);
        let (percent, name) = match self.constructors.get(&id) {
            _ if flags & BARE == 0 || constructors == 0 => ("", name),
            Some(&constructor) if constructors == 1 && !is_hidden(constructor) => ("", constructor),
            _ => ("%", name),
        };
        self.text.extend([percent, open, name]);
        for _ in 0..args {
            self.text.push(' ');
            if self.tag(&[EXPR_TYPE, EXPR_NAT], "an argument")? == EXPR_TYPE {
                self.expr(depth + 1, true)?;
            } else {
                let nat = self.nat()?;
                self.text.push_str(&nat);
            }
        }
        self.text.push_str(close);
        Ok(())
    }
}
