//! The binary schema format of KPHP, TDLib and TON: one boxed `tls.Schema` value.

mod read;
mod write;

pub use read::is_tlo;
pub(crate) use read::to_text;

const SCHEMA_V2: u32 = 0x3a2f9be2;
const SCHEMA_V3: u32 = 0xe4a8604b;
const SCHEMA_V4: u32 = 0x90ac88d7;
const TYPE: u32 = 0x12eb4386;
const COMBINATOR: u32 = 0x5c0a1ed5;
const COMBINATOR_V4: u32 = 0xe91692d5;
const LEFT_BUILT_IN: u32 = 0xcd211f63;
const LEFT: u32 = 0x4c12c6d9;
const RIGHT: u32 = 0x2c064372;
const ARG: u32 = 0x29dfe61b;
const EXPR_TYPE: u32 = 0xecc9da78;
const EXPR_NAT: u32 = 0xdcb49bd8;
const NAT_CONST: u32 = 0x8ce940b1;
/// `tl-compiler` tags a constant like the expression around it.
const NAT_CONST_LEGACY: u32 = EXPR_NAT;
const NAT_VAR: u32 = 0x4e8a14f0;
const TYPE_VAR: u32 = 0x0142ceae;
const ARRAY: u32 = 0xd9fb20de;
const TYPE_EXPR: u32 = 0xc1863d08;

/// The ids of the types `#` and `Type`.
const NAT_ID: u32 = 0x70659eff;
const TYPE_ID: u32 = 0x2cecf817;

const BARE: u32 = 1;
/// These two flags of an argument are swapped in version 2.
const DEFINES_VAR: u32 = 2;
const MASKED: u32 = 4;
const IN_BRACES: u32 = 1 << 17;
const CALL: u32 = 1 << 18;

const ANNOTATION_FLAGS: [(&str, u32); 5] = [("readwrite", 3), ("read", 1), ("write", 2), ("internal", 4), ("kphp", 8)];
