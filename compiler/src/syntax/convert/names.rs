//! Namespaces, imports and type hints.

use std::rc::Rc;

use foldhash::HashMap;
use php_ast::{self as ast, BuiltinType, NameKind, TypeHintKind, UseKind};

use super::Converter;
use crate::syntax::tree::*;

#[derive(Default)]
pub(super) struct Imports {
    pub namespace: Rc<Namespace>,
    /// By lower-case alias.
    functions: HashMap<String, String>,
    constants: HashMap<String, String>,
}

impl Imports {
    pub fn of_namespace(name: Option<&ast::Name>) -> Self {
        let name = name.map(|name| name.join_parts().into_owned()).unwrap_or_default();
        Self { namespace: Rc::new(Namespace { name, ..Namespace::default() }), ..Self::default() }
    }

    pub fn add(&mut self, declaration: &ast::UseDecl) {
        for item in declaration.uses.iter() {
            let last = item.name.parts_slice().last().copied().unwrap_or_default();
            let alias = item.alias.map_or(last, |alias| alias.or_error());
            let name = item.name.join_parts().into_owned();
            match item.kind.unwrap_or(declaration.kind) {
                UseKind::Function => self.functions.insert(alias.to_ascii_lowercase(), name),
                UseKind::Const => self.constants.insert(alias.to_owned(), name),
                _ => Rc::make_mut(&mut self.namespace).classes.insert(alias.to_ascii_lowercase(), name),
            };
        }
    }

    /// Resolves the name of a class, or any name that has a `\`.
    fn qualify(&self, name: &ast::Name) -> String {
        let written = name.join_parts();
        match name.kind() {
            NameKind::FullyQualified => written.into_owned(),
            NameKind::Relative => self.namespace.inside(&written),
            _ => self.namespace.qualify(&written),
        }
    }
}

impl Converter<'_> {
    /// The full name of something declared here.
    pub(super) fn declared_name(&mut self, name: ast::Ident) -> Name {
        self.intern(&self.imports.namespace.inside(name.or_error()))
    }

    pub(super) fn declared_class(&mut self, written: ast::Ident) -> Name {
        let name = self.declared_name(written);
        if written.or_error() == "_" {
            self.notice(Level::Deprecated, r#"Using "_" as a class name is deprecated since 8.4"#, written.span);
        }
        let imported = self.imports.namespace.classes.get(&written.or_error().to_ascii_lowercase());
        if imported.is_some_and(|imported| !imported.eq_ignore_ascii_case(&name)) {
            let message = format!("Cannot redeclare class {name} (previously declared as local import)");
            self.fail("redeclared", message, written.span);
        }
        name
    }

    pub(super) fn qualified(&mut self, name: &ast::Name) -> Name {
        self.intern(&self.imports.qualify(name))
    }

    pub(super) fn class_name(&mut self, name: &ast::Name) -> ClassName {
        let is = |keyword| name.kind() == NameKind::Unqualified && name.join_parts().eq_ignore_ascii_case(keyword);
        [("self", ClassName::SelfClass), ("parent", ClassName::Parent), ("static", ClassName::Static)]
            .into_iter()
            .find_map(|(keyword, class)| is(keyword).then_some(class))
            .unwrap_or_else(|| ClassName::Named(self.qualified(name)))
    }

    pub(super) fn function_name(&mut self, name: &ast::Name) -> GlobalName {
        self.global_name(name, self.imports.functions.get(&name.join_parts().to_ascii_lowercase()).cloned())
    }

    pub(super) fn constant_name(&mut self, name: &ast::Name) -> GlobalName {
        self.global_name(name, self.imports.constants.get(&*name.join_parts()).cloned())
    }

    fn global_name(&mut self, name: &ast::Name, imported: Option<String>) -> GlobalName {
        if name.kind() != NameKind::Unqualified {
            return GlobalName { name: self.qualified(name), fallback: None };
        }
        if let Some(imported) = imported {
            return GlobalName { name: self.intern(&imported), fallback: None };
        }
        let written = name.join_parts();
        let fallback = (!self.imports.namespace.name.is_empty()).then(|| self.intern(&written));
        GlobalName { name: self.intern(&self.imports.namespace.inside(&written)), fallback }
    }

    pub(super) fn hint(&mut self, written: Option<&ast::TypeHint>) -> Option<Hint> {
        let mut hint = Hint::default();
        self.add_alternative(&mut hint, written?);
        let is_object =
            !hint.classes.is_empty() || hint.kinds.intersects(Kinds::OBJECT | Kinds::STATIC | Kinds::CALLABLE);
        if self.text.is_kphp && is_object && !hint.kinds.contains(Kinds::NULL) {
            hint.kinds |= Kinds::NULL | Kinds::KPHP_NULL;
        }
        Some(hint)
    }

    fn add_alternative(&mut self, hint: &mut Hint, written: &ast::TypeHint) {
        match &written.kind {
            TypeHintKind::Named(name) => match self.class_name(name) {
                ClassName::Static => hint.kinds |= Kinds::STATIC,
                class => {
                    self.check_type_name(name, self.imports.namespace.classes.contains_key(&*name.join_parts()));
                    hint.classes.push(vec![class]);
                }
            },
            TypeHintKind::Keyword(BuiltinType::Self_, _) => hint.classes.push(vec![ClassName::SelfClass]),
            TypeHintKind::Keyword(BuiltinType::Parent_, _) => hint.classes.push(vec![ClassName::Parent]),
            TypeHintKind::Keyword(keyword, span) => {
                hint.kinds |= kinds(*keyword).unwrap_or_else(|| self.unsupported(*span, Kinds::MIXED));
            }
            TypeHintKind::Nullable(inner) => {
                hint.kinds |= Kinds::NULL;
                self.add_alternative(hint, inner);
            }
            TypeHintKind::Union(parts) => parts.iter().for_each(|part| self.add_alternative(hint, part)),
            TypeHintKind::Intersection(parts) => {
                let mut all = Hint::default();
                parts.iter().for_each(|part| self.add_alternative(&mut all, part));
                hint.classes.push(all.classes.concat());
            }
            _ => self.unsupported(written.span, ()),
        }
    }
}

fn kinds(keyword: BuiltinType) -> Option<Kinds> {
    Kinds::from_name(&keyword.as_str().to_ascii_uppercase())
}
