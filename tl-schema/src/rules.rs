//! Every finding that Tine can report about a schema. A test keeps the manual in step with this list.

use tine_diagnostics::{Diagnostic, Severity, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// The schema has no meaning. Cannot be allowed.
    Invalid,
    /// The schema has a meaning, but it is surely a mistake or VK's generators refuse it. An error.
    Strict,
    /// A warning.
    Lint,
    /// Old and new peers misread each other. An error.
    WireBreak,
    /// The bytes stay, but generated code or JSON changes. A warning.
    SourceBreak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    pub code: &'static str,
    pub category: Category,
    pub summary: &'static str,
}

impl Rule {
    pub fn named(code: &str) -> Option<Rule> {
        RULES.iter().find(|rule| rule.code == code).copied()
    }

    pub(crate) fn report(self, message: impl Into<String>) -> Diagnostic {
        let severity = match self.category {
            Category::Invalid | Category::Strict | Category::WireBreak => Severity::Error,
            Category::Lint | Category::SourceBreak => Severity::Warning,
        };
        Diagnostic::new(severity, self.code, message)
    }

    pub(crate) fn at(self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.report(message).at(span)
    }
}

macro_rules! rules {
    ($($category:ident { $($name:ident $code:literal $summary:literal)* })*) => {
        $($(pub(crate) const $name: Rule = Rule { code: $code, category: Category::$category, summary: $summary };)*)*
        pub const RULES: &[Rule] = &[$($($name,)*)*];
    };
}

rules! {
    Invalid {
        UNREADABLE "unreadable" "A file, folder or revision cannot be read, or holds no schema."
        ENCODING "encoding" "The text is not UTF-8, or has a carriage return without a line feed."
        TL2 "tl2" "The file is TL2, which is not supported."
        BAD_TLO "bad-tlo" "A `.tlo` file is damaged, or the schema does not fit that format."
        LIMIT "limit" "The schema passes one of the limits."
        SYNTAX "syntax" "The text is not TL."
        BAD_TAG "bad-tag" "A tag is 0, or is not 1 to 8 lower-case hex digits."
        AMBIGUOUS_DIALECT "ambiguous-dialect" "An implicit tag depends on the dialect, and the files do not settle it."
        DUPLICATE_NAME "duplicate-name" "Two combinators have one name."
        DUPLICATE_TAG "duplicate-tag" "Two combinators have one tag."
        DUPLICATE_FIELD "duplicate-field" "Two fields or parameters of a combinator have one name."
        BAD_RESULT "bad-result" "A constructor's result is not a type name followed by exactly its parameters."
        PARAMETER_MISMATCH "parameter-mismatch" "Constructors of one type have different parameters."
        BAD_BUILT_IN "bad-built-in" "A built-in type has an unknown name, parameters, a second constructor or no `?`."
        UNKNOWN_TYPE "unknown-type" "A type is not declared."
        NOT_A_TYPE "not-a-type" "A function, a number or a union's constructor stands where a type belongs."
        NOT_A_NAT "not-a-nat" "A mask, count or nat argument is not a number, an earlier `#` field or a nat parameter."
        WRONG_ARGUMENTS "wrong-arguments" "A type has too many or too few arguments."
        BAD_BARE "bad-bare" "`%` is applied to a union, a parameter or a nat."
        BAD_BIT "bad-bit" "A mask bit is above 31."
        UNNAMED_FIELD "unnamed-field" "A field that needs a name has none."
        BARE_RESULT "bare-result" "A function returns a bare type."
        BAD_CALL "bad-call" "`!X` is masked, repeated, used twice or not the last parameter; or a function has another parameter."
        INFINITE_TYPE "infinite-type" "Every value of a type would contain another one."
        GROWING_GENERIC "growing-generic" "A generic type uses itself with ever larger arguments."
    }
    Strict {
        NO_OLD_SCHEMA "no-old-schema" "The revision given to `--against` has none of the files, so nothing was compared."
        CONFLICTING_ANNOTATIONS "conflicting-annotations" "More than one of `@read`, `@write`, `@readwrite` and `@any`."
        BAD_ANNOTATION "bad-annotation" "VK: an annotation has upper case, is on a union's constructor, or is the 33rd different one."
        SHORT_TAG "short-tag" "VK: a tag has fewer than 8 digits."
        BAD_NAMESPACE "bad-namespace" "VK: a namespace is nested, starts in upper case, or differs from another only in case."
        FOREIGN_CONSTRUCTOR "foreign-constructor" "VK: a type's only constructor is in another namespace."
        SIMILAR_NAMES "similar-names" "VK: two fields, or two constructors of a union, differ only in case or underscores."
        BAD_BOOL "bad-bool" "VK: `Bool` is not `boolFalse` and then `boolTrue`."
        DICTIONARY_KEY "dictionary-key" "VK: a dictionary's key is not a string, an integer or `Bool`."
        MASK_AND_SIZE "mask-and-size" "VK: one `#` is used both as a mask and as a size."
        UNNAMED_ARGUMENT "unnamed-argument" "VK: a function's argument has no name."
    }
    Lint {
        MISSING_ANNOTATION "missing-annotation" "VK: a function has no annotation."
        UNKNOWN_ANNOTATION "unknown-annotation" "An annotation is not one of the six that VK's tools know."
        CONSTRUCTOR_NAME "constructor-name" "VK: a type's only constructor is not named like the type."
        VARIANT_NAME "variant-name" "VK: a union's constructor is in another namespace, or has exactly the type's name."
        MASKED_BOOL "masked-bool" "VK: `Bool` under a local mask has three states; a flag is `true`."
        BOXED_TRUE "boxed-true" "VK: a field of type `True` spends four bytes on nothing."
        LEGACY_FORM "legacy-form" "VK: a form that `tlgen` refuses: `Empty`, `n+1`, or a repetition of more than a plain type."
        UNPORTABLE_TAG "unportable-tag" "VK: `tlgen` and `tl-compiler` compute different implicit tags for this combinator."
        TAG_MISMATCH "tag-mismatch" "Telegram: an explicit tag is not the one that the text gives."
        UNKNOWN_RULE "unknown-rule" "A `tine:allow` comment names no rule that can be allowed."
    }
    WireBreak {
        REMOVED_CONSTRUCTOR "removed-constructor" "A constructor is gone."
        REMOVED_FUNCTION "removed-function" "A function is gone."
        MOVED_CONSTRUCTOR "moved-constructor" "A constructor now belongs to another type."
        CHANGED_TAG "changed-tag" "A tag changed, whether written or computed."
        CHANGED_PARAMETERS "changed-parameters" "A type lost a parameter, or one changed its kind."
        CHANGED_RESULT "changed-result" "A function's result has another layout."
        CHANGED_TYPE "changed-type" "A field has another layout: type, boxing, arguments or count."
        CHANGED_MASK "changed-mask" "A field gained or lost its mask, or moved to another mask or bit."
        REMOVED_FIELD "removed-field" "A field is gone."
        MOVED_FIELD "moved-field" "Fields changed their order."
        ADDED_FIELD "added-field" "A new field has no mask."
        TAKEN_BIT "taken-bit" "A new field is under a bit that old values may have set."
    }
    SourceBreak {
        RENAMED "renamed" "A type, constructor, function or field has a new name."
        CHANGED_SHAPE "changed-shape" "The same bytes get another type: a struct became a union, a type gained a parameter, or a field names an equivalent type."
        CHANGED_ANNOTATIONS "changed-annotations" "A function lost an annotation or became `@internal`."
    }
}
