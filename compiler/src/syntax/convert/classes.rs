use std::rc::Rc;

use php_ast::{self as ast, ClassMemberKind, EnumMemberKind};

use super::Converter;
use super::functions::{is_promoted, modifiers, visibility};
use crate::syntax::tree::*;
use crate::syntax::{Node, enums};

impl Converter<'_> {
    pub(super) fn class(&mut self, parsed: &ast::ClassDecl, span: ast::Span) -> Rc<Class> {
        let parent = parsed.extends.as_ref().map(|name| self.mention(name));
        let interfaces = self.mentions(&parsed.implements);
        let mut class = self.empty_class(ClassKind::Class, parsed.name, &parsed.attributes, &parsed.doc_comment, span);
        if class.is_anonymous {
            let prefix = parent.iter().chain(&interfaces).next().map_or("class", |(name, _)| name);
            let (path, line) = (self.path.display(), class.span.line);
            class.name = format!("{prefix}@anonymous\0{path}:{line}${:x}", self.anonymous_classes).into();
            self.anonymous_classes += 1;
        }
        let ast::ClassModifiers { is_abstract, is_final, is_readonly, .. } = parsed.modifiers;
        let modifiers = Modifiers { is_abstract, is_final, is_readonly, ..Modifiers::default() };
        self.with_members(Class { modifiers, parent, interfaces, ..class }, &parsed.body)
    }

    pub(super) fn interface(&mut self, parsed: &ast::InterfaceDecl, span: ast::Span) -> Rc<Class> {
        let class =
            self.empty_class(ClassKind::Interface, Some(parsed.name), &parsed.attributes, &parsed.doc_comment, span);
        let interfaces = self.mentions(&parsed.extends);
        self.with_members(Class { interfaces, ..class }, &parsed.body)
    }

    pub(super) fn trait_declaration(&mut self, parsed: &ast::TraitDecl, span: ast::Span) -> Rc<Class> {
        let class =
            self.empty_class(ClassKind::Trait, Some(parsed.name), &parsed.attributes, &parsed.doc_comment, span);
        self.with_members(class, &parsed.body)
    }

    pub(super) fn enum_declaration(&mut self, parsed: &ast::EnumDecl, span: ast::Span) -> Rc<Class> {
        let mut class =
            self.empty_class(ClassKind::Enum, Some(parsed.name), &parsed.attributes, &parsed.doc_comment, span);
        let backing =
            |name: &ast::Name| if name.join_parts().eq_ignore_ascii_case("int") { Kinds::INT } else { Kinds::STRING };
        class.backing = parsed.scalar_type.as_ref().map(backing);
        class.interfaces = self.mentions(&parsed.implements);
        class.modifiers.is_final = true;
        self.in_class(&class.name.clone(), |this| {
            for member in parsed.body.members.iter() {
                match &member.kind {
                    EnumMemberKind::Case(case) => class.constants.push(this.case(case, member.span)),
                    EnumMemberKind::ClassConst(constant) => {
                        class.constants.push(this.class_constant(constant, member.span))
                    }
                    EnumMemberKind::Method(method) => class.methods.push(this.method(method, member.span)),
                    EnumMemberKind::TraitUse(used) => this.add_traits(&mut class, used),
                    _ => this.unsupported(member.span, ()),
                }
            }
        });
        enums::add_members(&mut class, || self.next_id());
        Rc::new(class)
    }

    fn mention(&mut self, name: &ast::Name) -> (Name, Span) {
        (self.qualified(name), self.span(name.span()))
    }

    fn mentions(&mut self, names: &[ast::Name]) -> Vec<(Name, Span)> {
        names.iter().map(|name| self.mention(name)).collect()
    }

    fn empty_class(
        &mut self,
        kind: ClassKind,
        name: Option<ast::Ident>,
        attributes: &[ast::Attribute],
        doc: &Option<ast::Comment>,
        span: ast::Span,
    ) -> Class {
        Class {
            id: self.next_id(),
            kind,
            name: name.map(|name| self.declared_class(name)).unwrap_or_default(),
            is_anonymous: name.is_none(),
            modifiers: Modifiers::default(),
            parent: None,
            interfaces: Vec::new(),
            traits: Vec::new(),
            trait_rules: Vec::new(),
            backing: None,
            constants: Vec::new(),
            properties: Vec::new(),
            methods: Vec::new(),
            attributes: self.in_body(None, |this| this.attributes(attributes)).0,
            doc: self.doc(doc.as_ref()),
            span: self.span_on_line_of(span, name.map_or(span, |name| name.span)),
            end_line: self.end_line(span),
        }
    }

    /// Keeps what initialisers use out of the facts of the surrounding body.
    fn in_class(&mut self, name: &Name, convert: impl FnOnce(&mut Self)) {
        let outer = self.class.replace(name.clone());
        self.in_body(None, convert);
        self.class = outer;
    }

    fn with_members(&mut self, mut class: Class, body: &ast::ClassBody) -> Rc<Class> {
        self.in_class(&class.name.clone(), |this| {
            body.members.iter().for_each(|member| this.add_member(&mut class, member))
        });
        Rc::new(class)
    }

    fn add_member(&mut self, class: &mut Class, member: &ast::ClassMember) {
        match &member.kind {
            ClassMemberKind::ClassConst(constant) => class.constants.push(self.class_constant(constant, member.span)),
            ClassMemberKind::TraitUse(used) => self.add_traits(class, used),
            ClassMemberKind::Property(parsed) => {
                let property = Property {
                    default: self.optional(parsed.default.as_ref()),
                    attributes: self.attributes(&parsed.attributes),
                    doc: self.doc(parsed.doc_comment.as_ref()),
                    span: self.span_on_line_of(member.span, parsed.name.span),
                    ..self.property(class, parsed.name, &parsed.modifiers, parsed.type_hint.as_ref(), &parsed.hooks)
                };
                class.properties.push(Rc::new(property));
            }
            ClassMemberKind::Method(method) => {
                for parsed in method.params.iter().filter(|parameter| is_promoted(parameter)) {
                    let property = Property {
                        promoted: true,
                        attributes: self.attributes(&parsed.attributes),
                        doc: self.doc(parsed.doc_comment.as_ref()),
                        ..self.property(class, parsed.name, &parsed.modifiers, parsed.type_hint.as_ref(), &parsed.hooks)
                    };
                    class.properties.push(Rc::new(property));
                }
                class.methods.push(self.method(method, member.span));
            }
            _ => self.unsupported(member.span, ()),
        }
    }

    fn property(
        &mut self,
        class: &Class,
        written_name: ast::Ident,
        written: &ast::Modifiers,
        hint: Option<&ast::TypeHint>,
        hooks: &[ast::PropertyHook],
    ) -> Property {
        let (name, hint) = (self.intern(written_name.or_error()), self.hint(hint));
        let mut modifiers = modifiers(written);
        modifiers.is_readonly |= class.modifiers.is_readonly;
        modifiers.is_abstract |= class.kind == ClassKind::Interface;
        let mut hook =
            |kind| hooks.iter().find(|hook| hook.kind == kind).map(|hook| self.hook(hook, &name, hint.as_ref()));
        let (get, set) = (hook(ast::PropertyHookKind::Get), hook(ast::PropertyHookKind::Set));
        let is_virtual = !hooks.is_empty() && !get.iter().chain(&set).any(|hook| uses_storage(hook, &name));
        let span = self.span(written_name.span);
        let (default, promoted, attributes, doc) = (None, false, Vec::new(), None);
        Property { name, modifiers, hint, default, promoted, get, set, is_virtual, attributes, doc, span }
    }

    fn class_constant(&mut self, parsed: &ast::ClassConstDecl, span: ast::Span) -> Rc<ClassConstant> {
        Rc::new(ClassConstant {
            name: self.intern(parsed.name.or_error()),
            is_case: false,
            modifiers: modifiers(&parsed.modifiers),
            hint: self.hint(parsed.type_hint),
            value: Some(self.expr(&parsed.value)),
            attributes: self.attributes(&parsed.attributes),
            doc: self.doc(parsed.doc_comment.as_ref()),
            span: self.span_on_line_of(span, parsed.name.span),
        })
    }

    fn case(&mut self, parsed: &ast::EnumCase, span: ast::Span) -> Rc<ClassConstant> {
        Rc::new(ClassConstant {
            name: self.intern(parsed.name.or_error()),
            is_case: true,
            modifiers: Modifiers::default(),
            hint: None,
            value: self.optional(parsed.value.as_ref()),
            attributes: self.attributes(&parsed.attributes),
            doc: self.doc(parsed.doc_comment.as_ref()),
            span: self.span_on_line_of(span, parsed.name.span),
        })
    }

    fn add_traits(&mut self, class: &mut Class, parsed: &ast::TraitUseDecl) {
        class.traits.extend(self.mentions(&parsed.traits));
        for rule in parsed.adaptations.iter() {
            let (trait_name, method, action) = match &rule.kind {
                ast::TraitAdaptationKind::Precedence { trait_name, method, insteadof, .. } => {
                    let excluded = insteadof.iter().map(|name| self.qualified(name)).collect();
                    (Some(trait_name), method, TraitAction::InsteadOf(excluded))
                }
                ast::TraitAdaptationKind::Alias { trait_name, method, new_modifier, is_final, new_name, .. } => {
                    let name = new_name.as_ref().map(|name| self.intern(&name.join_parts()));
                    let (visibility, is_final) = (new_modifier.map(visibility), *is_final);
                    (trait_name.as_ref(), method, TraitAction::Alias { name, visibility, is_final })
                }
                _ => return self.unsupported(rule.span, ()),
            };
            class.trait_rules.push(TraitRule {
                trait_name: trait_name.map(|name| self.qualified(name)),
                method: self.intern(&method.join_parts()),
                action,
                span: self.span(rule.span),
            });
        }
    }
}

/// Whether `hook` mentions `$this->property`, outside closures.
fn uses_storage(hook: &Function, property: &Name) -> bool {
    let mut found = false;
    crate::syntax::walk_block(hook.body.as_deref().unwrap_or_default(), &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Property { object, name: Member::Name(name), .. }, .. }) = node {
            found |= name == property && matches!(object.kind, ExprKind::This);
        }
        matches!(node, Node::Expr(_) | Node::Stmt(_))
    });
    found
}
