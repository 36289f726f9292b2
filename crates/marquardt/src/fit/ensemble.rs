//! Decides which networks to train, shares the effort among them, and keeps those that deserve it.
//!
//! A default fit has three waves. The first tries a linear model and six unlike kinds of network on
//! the same few folds. The second spends what is left on the good kinds: on more steps if they were
//! still gaining, as on noiseless or plentiful data, and otherwise on more folds. The third finishes
//! the networks that are kept.

use std::sync::Mutex;

use super::held_out::HeldOut;
use super::member::Member;
use super::plan::Plan;
use super::setting::Setting;
use super::sizing::Sizer;
use super::weighing::{self, Kind};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::network::Shape;
use crate::optimize::Stop;
use crate::parallel;

/// The shares of the effort that are spent by the ends of the first two waves.
const WAVES: [f64; 2] = [0.4, 0.7];
/// Kinds in the first wave, besides the linear one.
const KINDS: usize = 6;
/// The first wave tries as many folds as hold about this many rows, up to `FIRST_FOLDS`.
const JUDGED_ROWS: usize = 500;
const FIRST_FOLDS: usize = 3;
/// More networks of one kind than this add next to nothing.
const MOST_FOLDS: usize = 6;

/// Where classes barely overlap, Laplace's approximation fails and the evidence shrinks a network until
/// it is nearly linear. So most kinds of classifier keep this decay instead.
const CLASS_DECAY: f64 = 0.3;
/// The kinds of classifier that the evidence does tune, for tables with many useless inputs; each with the
/// rows that it needs for that. The first is the linear one.
const EVIDENT_CLASS_KINDS: [(usize, usize); 2] = [(0, 0), (5, 500)];

/// The trained networks, the best first, with their shares set; and what they made of rows that they held
/// out.
pub fn train<'a>(
    sizer: &Sizer,
    setting: &'a Setting,
    start: Option<&Model>,
) -> Result<(Vec<Member<'a>>, Option<HeldOut<'a>>)> {
    let recipe = Recipe { sizer, setting, effort: sizer.linear.effort };
    let options = sizer.options;
    let mut members = match (start, options.max_weights, options.n_networks) {
        (Some(model), ..) => recipe.resume(model)?,
        (None, Some(most), _) => recipe.contest(&sizer.within(most, recipe.first_effort())?, true)?,
        (None, None, count) if options.is_plain() => {
            recipe.equals(&vec![sizer.plain(recipe.effort); count.unwrap_or(1)])?
        }
        (None, None, Some(1)) => recipe.contest(&sizer.varied(recipe.first_effort()), true)?,
        (None, None, Some(count)) => recipe.equals(
            &sizer.varied(recipe.effort / count as f64).into_iter().cycle().take(count).collect::<Vec<_>>(),
        )?,
        (None, None, None) => recipe.contest(&sizer.varied(recipe.first_effort()), false)?,
    };
    let held = HeldOut::of_members(&members, setting);
    members = wave(members, (WAVES[1], 1.0), Member::finish)?;
    let total: f64 = members.iter().map(|member| member.network.share).sum();
    members.iter_mut().for_each(|member| member.network.share /= total);
    let cut_short = members.iter().any(|member| member.network.training.stop == Stop::Cancelled)
        || (members.len() > 1 && setting.trainer.cancel.is_cancelled());
    if let Some(best) = members.first_mut().filter(|_| cut_short) {
        best.network.training.stop = Stop::Cancelled;
    }
    Ok((members, held))
}

/// Runs `job` on the members side by side, telling it what part of `span` its progress covers. Those
/// that cancellation has left with no weights are dropped.
fn wave<'a>(
    members: Vec<Member<'a>>,
    (from, to): (f64, f64),
    job: impl Fn(&mut Member<'a>, (f64, f64)) -> Result<()> + Sync,
) -> Result<Vec<Member<'a>>> {
    let (count, members): (_, Vec<_>) = (members.len(), members.into_iter().map(Mutex::new).collect());
    let done = |place: usize| from + (to - from) * place as f64 / count as f64;
    let run = |index: usize| {
        members[index].lock().map_or(Ok(()), |mut member| job(&mut member, (done(index), done(index + 1))))
    };
    parallel::side_by_side(count, run)
        .into_iter()
        .filter(|result| !matches!(result, Err(Error::Cancelled)))
        .collect::<Result<()>>()?;
    let members = members.into_iter().filter_map(|member| member.into_inner().ok());
    Ok(members.filter(|member| !member.network.training.history.is_empty()).collect())
}

struct Recipe<'r, 'a> {
    sizer: &'r Sizer<'r>,
    setting: &'a Setting<'a>,
    effort: f64,
}

impl<'a> Recipe<'_, 'a> {
    fn plan(&self, shape: &Shape, index: usize, effort: f64) -> Plan {
        Plan { shape: shape.clone(), index, effort, ..self.sizer.linear.clone() }
    }

    fn first_folds(&self) -> usize {
        let fold_rows = self.setting.training.rows.count() / self.setting.fold_count();
        let random =
            if self.setting.has_folds() { (JUDGED_ROWS / fold_rows.max(1)).clamp(1, FIRST_FOLDS) } else { 1 };
        self.setting.structured_folds().unwrap_or(random)
    }

    /// What one network of the first wave may spend.
    fn first_effort(&self) -> f64 {
        WAVES[0] * self.effort / (KINDS * self.first_folds()) as f64
    }

    /// Trains members that are all to be kept. A fixed objective has a minimum to converge to; the
    /// evidence's moves, so it needs a budget of work unless the user has set one.
    fn train_all(&self, members: Vec<Member<'a>>) -> Result<Vec<Member<'a>>> {
        let options = self.sizer.options;
        let lone = members.len() == 1;
        let limitless = options.max_iter.is_some()
            || self.sizer.linear.alpha.is_some() && options.is_plain()
            || (lone && options.max_time.is_some());
        wave(members, (0.0, WAVES[1]), |member, span| {
            member.train(if limitless { f64::INFINITY } else { member.plan.effort }, span)
        })
    }

    fn resume(&self, model: &Model) -> Result<Vec<Member<'a>>> {
        let mut members = self.resumed_members(model, false)?;
        // On the same rows, more training can only undo the early stopping that a fold decided, unless a fold
        // shows that there was more to learn.
        if self.sizer.linear.alpha.is_none() && self.has_same_rows(model, &members) {
            members = self.resumed_members(model, true)?;
        }
        let members = self.train_all(members)?;
        // A part of an ensemble would be a worse model than the one that the user already has.
        if members.len() < model.networks.len() { Err(Error::Cancelled) } else { Ok(members) }
    }

    fn resumed_members(&self, model: &Model, has_same_rows: bool) -> Result<Vec<Member<'a>>> {
        let effort = self.effort / model.networks.len() as f64;
        let members = model.networks.iter().enumerate().map(|(index, network)| {
            let mut plan = self.plan(&network.shape, index, effort);
            // A classifier's fixed decay stays. A checkpoint has neither that nor any evidence yet.
            if network.training.evidence.is_none()
                && network.training.alpha > 0.0
                && model.options.fixed_alpha().is_none()
            {
                plan.alpha = plan.alpha.or(Some(network.training.alpha));
            }
            // Without evidence to go on from, it is tuned as a new network is.
            let stop = network.training.stop;
            let was_cut_short = stop.is_out_of_budget() || stop == Stop::Cancelled;
            let needs_fold = network.training.evidence.is_none() || (has_same_rows && !was_cut_short);
            let fold = (plan.alpha.is_none() && needs_fold).then_some(index);
            let mut member = Member::new(plan, self.setting, fold, Some(network))?;
            member.judged = member.judged.filter(|_| fold.is_none());
            member.network.share = network.share;
            Ok(member)
        });
        members.collect()
    }

    /// Whether these are the rows that the model was trained on. `members` are its networks.
    fn has_same_rows(&self, model: &Model, members: &[Member]) -> bool {
        let is_its_loss = |loss: f64| (loss - model.summary.loss).abs() <= 1e-9 * loss.abs();
        model.summary.rows == self.sizer.rows
            && model.summary.fingerprints == self.setting.training.fingerprints
            && super::training_loss(members, self.setting).is_some_and(is_its_loss)
    }

    /// Networks that all have the same share.
    fn equals(&self, shapes: &[Shape]) -> Result<Vec<Member<'a>>> {
        let member = |(index, shape)| {
            let plan = self.plan(shape, index, self.effort / shapes.len().max(2) as f64);
            let fold = plan.alpha.is_none().then_some(index);
            Member::new(plan, self.setting, fold, None)
        };
        self.train_all(shapes.iter().enumerate().map(member).collect::<Result<_>>()?)
    }

    /// Tries a linear model and `shapes`, and keeps the good ones, or only the `best` network.
    fn contest(&self, shapes: &[Shape], best: bool) -> Result<Vec<Member<'a>>> {
        let linear = self.sizer.options.hidden_layer_sizes.is_none().then_some(&self.sizer.linear.shape);
        let shapes: Vec<&Shape> = linear.into_iter().chain(shapes).collect();
        let folds = self.first_folds();
        let entrants = (0..folds)
            .flat_map(|fold| shapes.iter().enumerate().map(move |(kind, shape)| (kind, *shape, fold)));
        let members =
            entrants.map(|(kind, shape, fold)| self.entrant(kind, shape, fold)).collect::<Result<_>>()?;
        let kinds = self.judged_wave(members, Vec::new(), 0.0, (0.0, WAVES[0]))?;
        if kinds.is_empty() {
            return Err(Error::Cancelled);
        }
        let left =
            WAVES[1] * self.effort - kinds.iter().flatten().map(|(member, _)| member.spent()).sum::<f64>();
        let kinds = self.second_wave(survivors(kinds, best), left)?;
        let mut kinds = survivors(kinds, best);
        if best {
            kinds[0].sort_by(|a, b| a.0.loss.total_cmp(&b.0.loss));
            kinds[0].truncate(1);
        }
        Ok(kinds.into_iter().flatten().map(|(member, _)| member).collect())
    }

    /// A member's index tells its kind and its fold.
    fn entrant(&self, kind: usize, shape: &Shape, fold: usize) -> Result<Member<'a>> {
        let mut plan = self.plan(shape, fold * (KINDS + 1) + kind, self.first_effort());
        let is_evident =
            EVIDENT_CLASS_KINDS.iter().any(|&(own, rows)| own == kind && self.sizer.rows >= rows);
        if !plan.criterion.is_for_quantities() && !is_evident {
            plan.alpha = plan.alpha.or(Some(CLASS_DECAY));
        }
        Member::new(plan, self.setting, Some(fold), None)
    }

    /// Trains `members`, with `further` effort for those that have begun, and sorts them into kinds
    /// together with those already `judged`.
    fn judged_wave(
        &self,
        members: Vec<Member<'a>>,
        mut judged: Kind<'a>,
        further: f64,
        span: (f64, f64),
    ) -> Result<Vec<Kind<'a>>> {
        let members = wave(members, span, |member, span| {
            let effort = if member.spent() > 0.0 { further } else { self.first_effort() };
            if member.is_late() && member.plan.index > 0 { Ok(()) } else { member.train(effort, span) }
        })?;
        judged.extend(members.into_iter().map(|member| {
            let outputs = member.outputs(member.judged_on());
            (member, outputs)
        }));
        judged.sort_by_key(|(member, _)| member.plan.index);
        let mut kinds: Vec<Kind> = (0..=KINDS).map(|_| Vec::new()).collect();
        for (member, outputs) in judged {
            let kind = &mut kinds[member.plan.index % (KINDS + 1)];
            let fold = member.plan.index / (KINDS + 1);
            // A network that was cut short would drag down the others of its kind.
            let whole = !matches!(member.network.training.stop, Stop::Cancelled | Stop::MaxTime { .. });
            if kind.len() == fold && (fold == 0 || whole || member.spent() > self.first_effort()) {
                kind.push((member, outputs));
            }
        }
        kinds.retain(|kind| !kind.is_empty());
        Ok(kinds)
    }

    fn second_wave(&self, kinds: Vec<Kind<'a>>, left: f64) -> Result<Vec<Kind<'a>>> {
        if self.setting.is_over(&self.sizer.linear.limits) || left <= 0.0 {
            return Ok(kinds);
        }
        let each =
            left / kinds.iter().filter(|kind| kind[0].0.plan.shape.layers.len() > 1).count().max(1) as f64;
        let mut members = Vec::new();
        let mut resting = Vec::new();
        let mut effort = self.first_effort();
        for kind in kinds {
            if 2 * kind.iter().filter(|(member, _)| member.is_still_gaining()).count() > kind.len() {
                effort = effort.max(each / kind.len() as f64);
                members.extend(kind.into_iter().map(|(member, _)| member));
                continue;
            }
            let first = &kind[0].0.plan;
            let usual = kind.iter().map(|(member, _)| member.spent()).sum::<f64>() / kind.len() as f64;
            let folds = (kind.len() as f64 + (each / usual).round()).min(MOST_FOLDS as f64) as usize;
            for fold in kind.len()..if self.setting.has_folds() { folds } else { 0 } {
                members.push(self.entrant(first.index, &first.shape, fold)?);
            }
            resting.extend(kind);
        }

        self.judged_wave(members, resting, effort, WAVES.into())
    }
}

/// The kinds that have a share, or only the `best`; the best first, and their members' shares set.
fn survivors(kinds: Vec<Kind>, best: bool) -> Vec<Kind> {
    let shares = weighing::shares(&kinds);
    let mut ranked: Vec<_> = kinds.into_iter().zip(shares).filter(|(_, share)| *share > 0.0).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(if best { 1 } else { usize::MAX });
    for (kind, share) in &mut ranked {
        let each = *share / kind.len() as f64;
        kind.iter_mut().for_each(|(member, _)| (member.network.share, member.kind_share) = (each, *share));
    }
    ranked.into_iter().map(|(kind, _)| kind).collect()
}
