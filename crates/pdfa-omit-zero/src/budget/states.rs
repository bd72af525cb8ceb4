//! The budget of states, less a place kept for each state of the guide that has none yet.

use hashbrown::HashSet;
use pdfa_oracles::Guide;
use pdfa_oracles::guide::GuideState;

use crate::Error;

pub(crate) struct StateBudget {
    /// The states of the guide that a place is kept for.
    reserved: HashSet<GuideState>,
    free: usize,
}

impl StateBudget {
    pub fn new(states: Option<usize>, mut guide: Option<&mut dyn Guide>) -> Result<Self, Error> {
        let Some(states) = states else {
            return Ok(Self { reserved: HashSet::new(), free: usize::MAX });
        };
        let mut reserved: HashSet<_> = HashSet::from([GuideState::START]);
        let mut pending = vec![GuideState::START];
        while let (Some(guide), Some(state)) = (&mut guide, pending.pop())
            && reserved.len() <= states
        {
            pending.extend(
                guide.row(state)?.iter().map(|step| step.2).filter(|&next| reserved.insert(next)),
            );
        }
        let free = states.checked_sub(reserved.len()).ok_or(Error::TooFewStates(states))?;
        Ok(Self { reserved, free })
    }

    /// Takes a place for a state with this state of the guide, if there is one.
    pub fn take(&mut self, guide_state: GuideState) -> bool {
        self.reserved.remove(&guide_state)
            || self.free.checked_sub(1).map(|free| self.free = free).is_some()
    }
}
