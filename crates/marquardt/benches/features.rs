//! Prints the seconds of one feature, on the files that `benchmarks/features.py` has put in this folder.

use std::time::Instant;

use marquardt::{Format, Model, NARX, Options, Result, Table, fit};

fn seconds<R>(job: impl FnOnce() -> Result<R>) -> Result<f64> {
    let started = Instant::now();
    std::hint::black_box(job()?);
    Ok(started.elapsed().as_secs_f64())
}

fn measure(feature: &str) -> Result<f64> {
    if feature == "read" {
        return seconds(|| Table::read("rows.csv"));
    }
    let table = Table::read(match feature {
        "series fit" => "record.csv",
        "forecast" => "future.csv",
        _ => "rows.csv",
    })?;
    let data = table.with_targets(&["y"])?;
    let model = Model::load(if feature == "forecast" { "record.mq" } else { "rows.mq" })?;
    match feature {
        "default fit" => seconds(|| fit(&data, &Options::default())),
        "predict" => seconds(|| model.predict(&table)),
        "predictor" => {
            let rows = data.inputs.to_array()?;
            let mut predictor = model.predictor();
            seconds(|| {
                for row in rows.rows() {
                    std::hint::black_box(predictor.predict(row.to_slice().expect("rows are contiguous"))?);
                }
                Ok(())
            })
        }
        "intervals" => seconds(|| model.intervals(&table, 0.95)),
        "derivatives" => seconds(|| model.jacobian(&table)),
        "load and save" => seconds(|| Model::load("rows.mq")?.save("other.mq")),
        "export" => seconds(|| model.export(&Format::C.into())),
        "report" => seconds(|| model.report(&data)),
        "series fit" => seconds(|| NARX::default().fit(&data)),
        "forecast" => seconds(|| model.forecast(&table, 0, 0.95)),
        solver => {
            let solver = (solver != "auto").then(|| solver.parse()).transpose()?;
            let options = Options {
                solver,
                hidden_layer_sizes: Some(vec![10]),
                alpha: Some(0.0),
                max_iter: Some(5),
                ..Options::default()
            };
            seconds(|| fit(&data, &options))
        }
    }
}

fn main() -> Result<()> {
    // A plain `cargo bench` passes only flags.
    for feature in std::env::args().skip(1).filter(|argument| !argument.starts_with('-')) {
        println!("{}", measure(&feature)?);
    }
    Ok(())
}
