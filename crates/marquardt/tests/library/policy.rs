//! Benchmarks can change the tuned numbers.

use marquardt::internals::Policy;
use marquardt::{Dataset, Options, Trainer};

use crate::common::surface;

#[test]
fn a_fit_follows_the_policy_that_it_is_given() {
    let (x, y) = surface(200, 0.05);
    let mut policy = Policy::default();
    for assignment in [
        r#"sizes.architectures=[{"depth": 4, "ramps": false, "size": 1}]"#,
        "sizes.most_units=3",
        "basis.most_features=0",
        "sizes.fewest_rows_for_corners=1000",
    ] {
        policy = policy.with(assignment).unwrap();
    }
    let trainer = Trainer { policy: Some(&policy), ..Trainer::default() };
    let model = trainer.fit(&Dataset::new(x.view(), y.view()), &Options::default()).unwrap();
    assert!(model.networks().iter().all(|network| network.shape.to_string() == "2-3-3-3-3-1"));
}
