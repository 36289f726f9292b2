//! The library's options and remedies, in the command line's terms.

use marquardt::Remedy;

/// The flag that sets the library's option of this name.
pub fn flag_for(option: &str) -> String {
    match option {
        "hidden_layer_sizes" => "--hidden".to_owned(),
        "n_networks" => "--networks".to_owned(),
        "validation_fraction" => "--validation".to_owned(),
        other => format!("--{}", other.replace('_', "-")),
    }
}

pub fn in_flags(remedy: &Remedy) -> String {
    match remedy {
        Remedy::DeclareMissing(code) if is_one_word(code) => format!("give --missing {code}"),
        Remedy::DeclareMissing(_) => "give it to --missing".into(),
        Remedy::AllowCodes => "give --allow-codes".into(),
        Remedy::DeclareCategorical => "name it with --categorical".into(),
        Remedy::LeaveOut => "leave it out with --ignore".into(),
        Remedy::Classify => "give --task classify".into(),
        Remedy::UnknownAsMissing => "give --unknown missing".into(),
        Remedy::GiveDecimalMark => "give --decimal point or --decimal comma".into(),
        Remedy::GiveEncoding => "name its encoding, as in --encoding windows-1252".into(),
        Remedy::CrossValidate => "give --folds 5".into(),
        Remedy::RawInputs => "give --raw-inputs".into(),
        Remedy::LimitWeights => "give --max-weights".into(),
    }
}

/// Whether a shell would take this text as it is. Any other is not offered for pasting into a command.
fn is_one_word(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || "+-./_".contains(c))
}
