//! Runs a program's pure initialisers when it is built, so that their results are constants.

use crate::ir::BodyKey;
use crate::toolchain::{Build, Cache, Profile, Toolchain};
use crate::world::{self, Origin, World};
use crate::{Failure, Inferred, Job, Observer, Options};

/// What passes a limit, and all after it, is left to run time.
const SETTINGS: [(&str, &str); 4] =
    [("max_execution_time", "5"), ("memory_limit", "512M"), ("display_errors", "0"), ("log_errors", "0")];

impl Job {
    /// The same program, with the results in place of the calls.
    pub(crate) fn precompute<'w>(
        &self,
        inferred: Inferred<'w>,
        cache: &Cache,
        observer: &mut dyn Observer,
    ) -> Result<Inferred<'w>, Failure> {
        let world = inferred.program.world;
        let of_body =
            |key: &BodyKey| if let BodyKey::Function(id) = key { world.pure_initializers(*id) } else { Vec::new() };
        if self.profile != Profile::Optimized {
            return Ok(inferred);
        }
        let initializers: Vec<_> = inferred.program.bodies.keys().flat_map(of_body).collect();
        if initializers.is_empty() || self.may_set_precision(world) {
            return Ok(inferred);
        }
        let mut computer = world::load(&self.project).map_err(Failure::Program)?;
        if !texts(world).eq(texts(&computer)) {
            return Ok(inferred);
        }
        computer.become_computer(&initializers);
        let settings = SETTINGS.map(|(name, value)| (name.into(), value.into())).into();
        let generated = Inferred::new(&computer, &Options { settings, ..self.options.clone() }).generate(None);
        let toolchain = Toolchain::find()?.for_library(self.project.library.as_ref());
        let runtime = toolchain.runtime(cache, &generated.extensions, &mut |message| observer.progress(message))?;
        let build = Build { toolchain: &toolchain, cache, runtime: &runtime, profile: Profile::Quick };
        world.accept_results(&initializers, &build.output_of(&generated)?);
        Ok(Inferred::new(world, inferred.options))
    }

    /// It decides how a float becomes a string.
    fn may_set_precision(&self, world: &World) -> bool {
        let is_named = |text: &str| text.contains("'precision'") || text.contains("\"precision\"");
        self.options.settings.iter().any(|(name, _)| name == "precision")
            || world.files().zip(texts(world)).any(|((_, file), text)| file.origin == Origin::Program && is_named(text))
    }
}

fn texts(world: &World) -> impl Iterator<Item = &str> {
    world.sources.iter().map(|(_, source)| source.text())
}
