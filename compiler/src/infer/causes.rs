//! Why something can run: for all that is reached, the code that first reached it.

use std::cell::{Cell, RefCell};

use indexmap::IndexMap;

use super::{Program, Reach};
use crate::ir::{BodyKey, Static};
use crate::syntax::{Span, shown};
use crate::world::{Origin, folded};

#[derive(Clone, Copy)]
pub struct Site {
    pub body: BodyKey,
    pub span: Span,
}

#[derive(Default)]
pub(super) struct Causes {
    /// What is being interpreted.
    pub current: Cell<Option<Site>>,
    /// In the order reached. There is no site for a root, or for what follows from a lookup by name.
    first: RefCell<IndexMap<Reach, Option<Site>, foldhash::fast::RandomState>>,
}

impl Causes {
    pub fn note(&self, reach: Reach) {
        self.first.borrow_mut().insert(reach, self.current.get());
    }
}

pub struct Step {
    pub site: Site,
    /// Unless it leads to the next step directly.
    pub remark: Option<&'static str>,
}

impl Program<'_> {
    /// From the entry file, or an exported function, to the code that reaches `goal`.
    pub fn path_to(&self, goal: Reach) -> Vec<Step> {
        let first = self.causes.first.borrow();
        let (mut steps, mut next, mut remark) = (Vec::new(), first.get_full(&goal), None);
        while let Some((order, reach, site)) = next {
            let earlier = |reach: &Reach| first.get_full(reach).filter(|found| found.0 < order);
            next = match *site {
                Some(site) => {
                    steps.push(Step { site, remark: remark.take() });
                    earlier(&Reach::Body(site.body))
                }
                None => self
                    .lookups_that_find(reach)
                    .into_iter()
                    .find_map(|(lookup, effect)| earlier(&lookup).inspect(|_| remark = Some(effect))),
            };
        }
        steps.reverse();
        steps
    }

    /// The likeliest first.
    fn lookups_that_find(&self, reach: &Reach) -> Vec<(Reach, &'static str)> {
        let any_class = (Reach::AnyInstance, "may make an object of any class");
        let mut lookups = match *reach {
            Reach::Body(BodyKey::Function(id)) if self.world[id].class.is_some() => vec![
                (Reach::MethodName(folded(&self.world[id].name).into()), "looks up methods of that name"),
                (Reach::AnyMethodName, "may call any method by name"),
                any_class,
                (Reach::AnyClassName, "may name any class"),
            ],
            Reach::Body(BodyKey::Initializer(Static::Parameter(..) | Static::ClosureParameter(..))) => {
                vec![(Reach::ParameterDefaults, "may ask for any parameter's default")]
            }
            Reach::Body(BodyKey::Initializer(_)) => vec![(Reach::AnyStaticName, "may name any constant or static")],
            Reach::Instance(_) | Reach::Body(BodyKey::Defaults(_)) => vec![any_class],
            Reach::ClassName(_) => vec![(Reach::AnyClassName, "may name any class")],
            _ => Vec::new(),
        };
        lookups.push((Reach::AnyFunctionName, "may call anything by name"));
        lookups
    }

    /// As PHP would name the code in a trace.
    pub fn title(&self, key: BodyKey) -> String {
        let world = self.world;
        match key {
            BodyKey::Function(id) | BodyKey::Variant(id, _) => world.qualified_name(id),
            BodyKey::Closure(_) => "{closure}".to_owned(),
            BodyKey::File(_) => "{main}".to_owned(),
            BodyKey::Fork(_) => "{fork}".to_owned(),
            BodyKey::Defaults(class) => format!("the defaults of {}", shown(&world[class].name)),
            BodyKey::Initializer(_) => "an initial value".to_owned(),
        }
    }

    /// `file:line`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.world.sources[tine_diagnostics::Span::from(span).source].name(), span.line)
    }

    /// The path to a body as lines of a diagnostic, without the middle of a long one.
    pub(super) fn path_notes(&self, key: BodyKey) -> Vec<String> {
        const ENDS: usize = 5;
        let mut path = self.path_to(Reach::Body(key));
        path.retain(|step| self.world[step.site.span.file].origin == Origin::Program);
        let note = |Step { site, remark }: &Step| {
            let remark = remark.map(|remark| format!(", which {remark}")).unwrap_or_default();
            format!("reached from {} at {}{remark}", self.title(site.body), self.place(site.span))
        };
        let mut notes: Vec<String> = path.iter().rev().map(note).collect();
        if let Some(end) = notes.len().checked_sub(ENDS).filter(|&end| end > ENDS + 1) {
            notes.splice(ENDS..end, [format!("and through {} more", end - ENDS)]);
        }
        notes
    }
}
