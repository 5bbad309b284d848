//! The order in which blocks are interpreted.
//!
//! Those that have been interpreted least often come first. Code that the whole program calls, and whose inputs
//! therefore grow a little at a time, then waits until they have grown a lot, which keeps the total work linear.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;

use crate::ir::BodyKey;

/// A part of a body, to which reads of facts are credited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Reader {
    body: u32,
    /// 0 for the inputs; for a block, one more than its rank.
    part: u32,
}

struct Work {
    key: BodyKey,
    /// For each part, how often it has been interpreted, and whether it has to be again.
    parts: Vec<(u32, bool)>,
    /// Holds the parts that are due, and maybe others.
    due: Vec<u32>,
    /// The first queue that it waits in.
    level: Option<u32>,
}

#[derive(Default)]
pub(super) struct Schedule {
    bodies: Vec<Work>,
    positions: HashMap<BodyKey, u32>,
    /// By how often the part that is due has been interpreted. None is empty.
    queues: BTreeMap<u32, VecDeque<u32>>,
    pub current: Option<Reader>,
}

impl Schedule {
    /// For a body that is new, or has been replaced.
    pub fn enqueue(&mut self, key: BodyKey) {
        let body = *self.positions.entry(key).or_insert_with(|| {
            self.bodies.push(Work { key, parts: vec![(0, false)], due: Vec::new(), level: None });
            self.bodies.len() as u32 - 1
        });
        self.wake(Reader { body, part: 0 });
    }

    pub fn wake(&mut self, reader: Reader) {
        let work = &mut self.bodies[reader.body as usize];
        let (runs, is_due) = &mut work.parts[reader.part as usize];
        if !std::mem::replace(is_due, true) {
            work.due.push(reader.part);
        }
        if work.level.is_none_or(|level| level > *runs) {
            work.level = Some(*runs);
            self.queues.entry(*runs).or_default().push_back(reader.body);
        }
    }

    pub fn has_work(&self) -> bool {
        !self.queues.is_empty()
    }

    /// Starts on the inputs of a body, and gives the ranks of its blocks that are due.
    pub fn next_body(&mut self) -> Option<(BodyKey, Vec<usize>)> {
        self.current = None;
        loop {
            let mut queue = self.queues.first_entry()?;
            let (level, body) = (*queue.key(), queue.get_mut().pop_front()?);
            if queue.get().is_empty() {
                queue.remove();
            }
            let work = &mut self.bodies[body as usize];
            if work.level.take_if(|first| *first == level).is_none() {
                continue;
            }
            let due = work.due.drain(..).filter(|&part| work.parts[part as usize].1);
            let (key, ranks) = (work.key, due.filter_map(|part| (part as usize).checked_sub(1)).collect());
            self.start(Reader { body, part: 0 });
            return Some((key, ranks));
        }
    }

    /// Starts on a block of the same body.
    pub fn start_block(&mut self, rank: usize) {
        let current = self.current.expect("a body has been started");
        self.start(Reader { part: rank as u32 + 1, ..current });
    }

    fn start(&mut self, reader: Reader) {
        let (parts, part) = (&mut self.bodies[reader.body as usize].parts, reader.part as usize);
        parts.resize(parts.len().max(part + 1), (0, false));
        parts[part] = (parts[part].0 + 1, false);
        self.current = Some(reader);
    }
}
