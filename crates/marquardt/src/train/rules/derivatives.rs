//! The derivatives that trees are grown on, and their sums.

/// The loss's first and second derivative by one output, in one row or summed over several.
pub type Derivatives = [f32; 2];

pub fn sum(a: Derivatives, b: Derivatives) -> Derivatives {
    [a[0] + b[0], a[1] + b[1]]
}

/// Each output's `derivatives`, summed over these rows.
pub fn totals(derivatives: &[Vec<Derivatives>], rows: &[u32]) -> Vec<Derivatives> {
    derivatives.iter().map(|all| total(rows, |&row| all[row as usize])).collect()
}

/// The sum of `term` over the `items`. Several partial sums keep each addition from waiting for the last.
fn total<T>(items: &[T], term: impl Fn(&T) -> Derivatives) -> Derivatives {
    let (chunks, rest) = items.as_chunks::<4>();
    let mut partial_sums = [[0.0; 2]; 4];
    for chunk in chunks {
        for (partial_sum, item) in partial_sums.iter_mut().zip(chunk) {
            *partial_sum = sum(*partial_sum, term(item));
        }
    }
    partial_sums.into_iter().chain(rest.iter().map(term)).fold([0.0; 2], sum)
}

/// Σg²/Σh for each output's derivatives g and h, summed over the outputs.
pub fn chance_gain(derivatives: &[Vec<Derivatives>]) -> f32 {
    let of_output = |rows: &Vec<Derivatives>| {
        let [squares, curvature] = total(rows, |&[slope, curvature]| [slope * slope, curvature]);
        squares / curvature.max(f32::MIN_POSITIVE)
    };
    derivatives.iter().map(of_output).sum()
}
