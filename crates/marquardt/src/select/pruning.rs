//! Finds the networks that an ensemble can do without.
//!
//! If its outputs f move by Δ, the loss L changes by a term in Δ that is as likely to help as to harm, and by
//! (L(f + Δ) + L(f − Δ))/2 − L(f), which is the cost to expect. That depends on how far the networks disagree, and hardly
//! on the targets, so it can be measured on training rows.

use super::ensemble_weights::HeldOutLoss;
use super::out_of_fold::OutOfFold;
use crate::simd::vectors::{add_scaled, scale};

/// One network of an ensemble.
pub struct Member<'a> {
    /// On the same rows as the others.
    pub outputs: OutOfFold<'a>,
    pub share: f64,
    pub weights: usize,
    /// Whether intervals rest on its posterior, so that it must stay.
    pub is_needed: bool,
}

/// New shares, with as many zeros as cost no more than the share `tolerance` of the loss.
pub fn pruned_shares(members: &[Member], loss: &HeldOutLoss, tolerance: f64) -> Vec<f64> {
    let mut shares = Vec::from_iter(members.iter().map(|member| member.share));
    let each = Vec::from_iter(members.iter().map(|member| member.outputs.clone()));
    let rows = &each[0].rows;
    let whole = OutOfFold::mean_outputs(&each, &shares);
    let whole_loss = loss.of_outputs(rows, whole.clone());
    let errors = |outputs: &[f64]| rows.encoded.likelihood.errors(&rows.cases(outputs.to_vec()));
    let whole_errors = errors(&whole);
    // Where the others have no opinion, as a linear model has none of a truth table, the least output decides the class.
    let is_far_worse = |outputs: &[f64]| {
        errors(outputs)
            .into_iter()
            .zip(&whole_errors)
            .any(|(error, whole)| error > whole.map(|whole| 2.0 * whole))
    };
    let is_as_good = |shares: &[f64]| {
        if members.iter().zip(shares).any(|(member, &share)| member.is_needed && share == 0.0) {
            return false;
        }
        let moved = OutOfFold::mean_outputs(&each, shares);
        let mut mirrored = whole.clone();
        scale(&mut mirrored, 2.0);
        add_scaled(&mut mirrored, -1.0, &moved);
        let mean_loss = 0.5 * (loss.of_outputs(rows, moved.clone()) + loss.of_outputs(rows, mirrored));
        loss.gain(mean_loss, whole_loss) <= tolerance && !is_far_worse(&moved)
    };

    let mut order = Vec::from_iter(0..members.len());
    order.sort_by_key(|&index| members[index].weights);
    let alone = |only: &usize| Vec::from_iter((0..members.len()).map(|index| f64::from(index == *only)));
    if let Some(shares) = order.iter().map(alone).find(|shares| is_as_good(shares)) {
        return shares;
    }
    for &dropped in order.iter().rev() {
        if let Some(fewer) = without(dropped, &shares, members)
            && is_as_good(&fewer)
        {
            shares = fewer;
        }
    }
    shares
}

/// The shares if one goes to the networks of the same size, or else to all the others; `None` if there are none.
fn without(dropped: usize, shares: &[f64], members: &[Member]) -> Option<Vec<f64>> {
    let others = Vec::from_iter((0..shares.len()).filter(|&index| index != dropped && shares[index] > 0.0));
    let mut heirs = others.clone();
    heirs.retain(|&index| members[index].weights == members[dropped].weights);
    let heirs = [heirs, others].into_iter().find(|heirs| !heirs.is_empty())?;
    let total: f64 = heirs.iter().map(|&index| shares[index]).sum();
    let mut fewer = shares.to_vec();
    for index in heirs {
        fewer[index] *= 1.0 + shares[dropped] / total;
    }
    fewer[dropped] = 0.0;
    Some(fewer)
}
