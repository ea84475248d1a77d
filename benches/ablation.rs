//! Measures what each variance-reduction technique is worth at equal time:
//! `cargo bench --bench ablation -- [--seconds S] [--seeds N] [--only NAME] SCENE...`.
//!
//! Each entry is the relative variance without the technique over that with it, so above 1 the technique pays. Variance
//! is estimated from the differences between seeds, which needs no reference and excludes bias.

use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use tidelight::formats::{self, LoadOptions};
use tidelight::imaging::Image;
use tidelight::imaging::compare::REL_MSE_EPSILON;
use tidelight::render::{CompiledScene, Options, Session, SessionConfig, Techniques};
use tidelight::scene::Scene;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: cargo bench --bench ablation -- [--seconds S] [--seeds N] [--only NAME] SCENE...";
const DEFAULT_RENDER_TIME: Duration = Duration::from_secs(2);
const DEFAULT_SEED_COUNT: u64 = 4;

struct Arguments {
    /// The duration of each render, including its pilot passes but not scene compilation.
    render_time: Duration,
    seed_count: u64,
    technique_names: Vec<&'static str>,
    scene_paths: Vec<String>,
}

fn parse_arguments() -> Result<Arguments> {
    let mut arguments = Arguments {
        render_time: DEFAULT_RENDER_TIME,
        seed_count: DEFAULT_SEED_COUNT,
        technique_names: Vec::new(),
        scene_paths: Vec::new(),
    };
    // Cargo appends `--bench`.
    let mut tokens = std::env::args().skip(1).filter(|token| token != "--bench");
    while let Some(token) = tokens.next() {
        let mut read_value = || tokens.next().ok_or_else(|| format!("{token} needs a value"));
        match token.as_str() {
            "--seconds" => arguments.render_time = Duration::try_from_secs_f64(read_value()?.parse()?)?,
            "--seeds" => arguments.seed_count = read_value()?.parse()?,
            "--only" => {
                let value = read_value()?;
                let name = Techniques::NAMES.iter().find(|&&name| name == value);
                let name =
                    name.ok_or_else(|| format!("--only {value}: expected one of {}", Techniques::NAMES.join(", ")))?;
                arguments.technique_names.push(name);
            }
            _ if token.starts_with('-') => return Err(format!("unknown flag {token}; {USAGE}").into()),
            _ => arguments.scene_paths.push(token),
        }
    }
    if arguments.seed_count < 2 {
        return Err(format!("--seeds {}: expected at least 2", arguments.seed_count).into());
    }
    if arguments.technique_names.is_empty() {
        arguments.technique_names = Techniques::NAMES.to_vec();
    }
    Ok(arguments)
}

fn render_seeds(
    scene: &Scene,
    compiled_scene: &Arc<CompiledScene>,
    techniques: Techniques,
    arguments: &Arguments,
) -> Result<Vec<Image>> {
    let mut scene = scene.clone();
    let options = Options { time: Some(arguments.render_time), ..Options::default() };
    let config = SessionConfig { techniques, ..SessionConfig::default() };
    let render_seed = |seed| {
        scene.render.seed = seed;
        let mut session = Session::with_config(&scene, compiled_scene.clone(), &options, config)?;
        session.run(|_| {});
        Ok(session.image())
    };
    (1..=arguments.seed_count).map(render_seed).collect()
}

/// Returns channel value `index` of each image.
fn iter_values(images: &[Image], index: usize) -> impl Iterator<Item = f64> {
    images.iter().map(move |image| f64::from(image.pixels.as_flattened()[index]))
}

fn compute_means(images: &[Image]) -> Vec<f64> {
    let value_count = images[0].pixels.as_flattened().len();
    (0..value_count).map(|index| iter_values(images, index).sum::<f64>() / images.len() as f64).collect()
}

/// Returns the mean over pixels and channels of (variance between `images`) / (`radiances`² + ε).
fn estimate_relative_variance(images: &[Image], radiances: &[f64]) -> f64 {
    let variances = compute_means(images).into_iter().enumerate().map(|(index, mean)| {
        let squared_deviations: f64 = iter_values(images, index).map(|value| (value - mean).powi(2)).sum();
        squared_deviations / (images.len() - 1) as f64 / (radiances[index].powi(2) + REL_MSE_EPSILON)
    });
    variances.sum::<f64>() / radiances.len() as f64
}

/// Returns the variance ratio of each of `arguments.technique_names`.
fn measure_scene(path: &str, arguments: &Arguments) -> Result<Vec<f64>> {
    let scene = formats::load(path, &LoadOptions::default())?.scene;
    let compiled_scene = Arc::new(CompiledScene::new(&scene)?);
    let baseline = render_seeds(&scene, &compiled_scene, Techniques::default(), arguments)?;
    let measure_technique = |name: &&str| {
        eprintln!("{path}: {name}");
        let techniques = Techniques::default().with_disabled(name).expect("the name is in Techniques::NAMES");
        let ablated = render_seeds(&scene, &compiled_scene, techniques, arguments)?;
        // Both sets normalise both variances, because a set's own mean would hide its fireflies.
        let radiances = compute_means(&[&baseline[..], &ablated[..]].concat());
        Ok(estimate_relative_variance(&ablated, &radiances) / estimate_relative_variance(&baseline, &radiances))
    };
    arguments.technique_names.iter().map(measure_technique).collect()
}

fn run_benchmark() -> Result<()> {
    let arguments = parse_arguments()?;
    let paths = &arguments.scene_paths;
    if paths.is_empty() {
        // A plain `cargo bench` runs every benchmark without arguments, and must not fail here.
        println!("{USAGE}");
        return Ok(());
    }
    let columns = paths.iter().map(|path| measure_scene(path, &arguments)).collect::<Result<Vec<_>>>()?;
    println!("Relative variance without the technique over that with it, at equal time\n");
    println!("| {:26} | {} | geometric mean |", "technique", paths.join(" | "));
    println!("|---|{}---|", "---|".repeat(paths.len()));
    for (row, name) in arguments.technique_names.iter().enumerate() {
        print!("| {name:26} |");
        for (path, ratios) in paths.iter().zip(&columns) {
            print!(" {:width$.2} |", ratios[row], width = path.len());
        }
        let mean_log_ratio = columns.iter().map(|ratios| ratios[row].ln()).sum::<f64>() / columns.len() as f64;
        println!(" {:14.2} |", mean_log_ratio.exp());
    }
    Ok(())
}

fn main() -> ExitCode {
    match run_benchmark() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
