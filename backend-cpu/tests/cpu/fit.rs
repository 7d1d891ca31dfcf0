//! Fits on awkward data, on bad data and with families of a user's own. The conformance suite checks the usual ones.

use std::sync::{Arc, Mutex};

use ogive_core::density::*;
use ogive_core::fit::{Data, Fit, Model, Status};
use ogive_core::op::{Arg, Density, Domain, Glm, Options};
use ogive_core::{Array, Element, ErrorKind, Num, Op, Real, Result, Typed, View};
use ogive_cpu::Cpu;
use rand::{RngExt, SeedableRng, rngs::StdRng};

fn array<T: Element>(shape: &[usize], at: impl FnMut(usize) -> f64) -> Array {
    Array::from_vec((0..shape.iter().product()).map(at).map(T::from_f64).collect(), shape).unwrap()
}

fn uniform(seed: u64, len: usize) -> Vec<f64> {
    let mut rng = StdRng::seed_from_u64(seed);
    (0..len).map(|_| rng.random::<f32>().into()).collect()
}

fn fit_many(cpu: &Cpu, model: &Model, y: &Array, x: &Array, others: &[(&str, &Array)]) -> Result<Vec<Fit>> {
    let data = Data::new(cpu, y.view(), x.view());
    model.fit_many(&others.iter().fold(data, |data, (name, values)| data.given(name, values.view())))
}

fn fit(model: &Model, y: &Array, x: &Array, others: &[(&str, &Array)]) -> Result<Fit> {
    Ok(fit_many(&Cpu::new(), model, y, x, others)?.remove(0))
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, text: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(text), "{:?}: {error}", error.kind());
}

/// The estimates agree to this share of their standard errors, and so do those.
#[track_caller]
fn assert_same(fit: &Fit, other: &Fit, share: f64) {
    let is_near = fit.parameters().iter().zip(other.parameters()).all(|(a, b)| {
        (a.value - b.value).abs().max((a.standard_error - b.standard_error).abs()) < share * b.standard_error
    });
    assert!(fit.converged() && other.converged() && is_near, "{fit}\n{other}");
}

/// Counts that vary more than Poisson's, and a design of two columns.
fn counts(rows: usize, responses: usize) -> (Array, Array) {
    let (noise, x) = (uniform(1, rows * responses), uniform(2, 2 * rows));
    let count = |at: usize| (-4.0 * (1.0 - noise[at]).ln() * x[at / responses * 2].exp()).floor();
    (array::<i32>(&[rows, responses], count), array::<f64>(&[rows, 2], |at| x[at]))
}

#[test]
fn a_response_has_the_same_bits_alone_and_on_any_threads() {
    for (rows, responses) in [(30, 700), (9000, 19)] {
        let ((y, x), model) = (counts(rows, responses), Model::of::<NegBinomial2Log, _>());
        let bits = |fit: &Fit| {
            (
                fit.estimates().iter().chain(fit.covariance()).map(|x| x.to_bits()).collect::<Vec<_>>(),
                fit.iterations(),
            )
        };
        let [serial, threaded] = [1, 3]
            .map(|threads| fit_many(&Cpu::with_threads(threads).unwrap(), &model, &y, &x, &[]).unwrap());
        assert!(serial.iter().map(bits).eq(threaded.iter().map(bits)));
        let last = array::<i32>(&[rows], |row| y.view().get((row + 1) * responses - 1));
        assert_eq!(bits(&fit(&model, &last, &x, &[]).unwrap()), bits(&serial[responses - 1]));
    }
}

#[test]
fn the_scale_and_the_origin_of_a_column_change_only_its_coefficient() {
    let ((y, x), model) = (counts(300, 1), Model::of::<NegBinomial2Log, _>());
    let plain = fit(&model, &y, &x, &[]).unwrap().parameters()[1];
    let moved = |origin: f64, scale: f64| {
        move |x: &Array, at: usize| {
            if at.is_multiple_of(2) { (origin + x.view().get(at)) * scale } else { x.view().get(at) }
        }
    };
    for (origin, scale, is_f32) in
        [(1e7, 1e90, false), (0.0, 1e-90, false), (2000.0, 1e20, true), (0.0, 1e-20, true)]
    {
        let value = |at| moved(origin, scale)(&x, at);
        let own = if is_f32 { array::<f32>(x.shape(), value) } else { array::<f64>(x.shape(), value) };
        let test = fit(&model, &y, &own, &[]).unwrap().parameters()[1];
        let errors = [test.value * scale - plain.value, test.standard_error * scale - plain.standard_error];
        assert!(
            errors.iter().all(|error| error.abs() < 2e-3 * plain.standard_error),
            "{test:?} at {origin} and {scale}"
        );
    }
}

#[test]
fn a_far_outlier_in_a_column_is_not_taken_for_separation() {
    let (noise, x, model) = (uniform(3, 200), uniform(4, 200), Model::of::<BernoulliLogit, _>());
    let y = array::<u8>(&[200], |row| f64::from(row == 0 || noise[row] < x[row]));
    let weights = array::<f64>(&[200], |row| f64::from(row > 0));
    let with = |outlier: f64| move |x: &[f64], row: usize| if row == 0 { outlier } else { x[row] };
    let designs = [
        array::<f64>(&[200, 1], |row| with(1e11)(&x, row)),
        array::<f32>(&[200, 1], |row| with(999_999.0)(&x, row)),
    ];
    let without = fit(&model, &y, &designs[0], &[("weights", &weights)]).unwrap();
    designs.iter().for_each(|x| assert_same(&fit(&model, &y, x, &[]).unwrap(), &without, 2e-3));
}

#[test]
fn a_row_of_weight_0_may_hold_anything() {
    for rows in [50, 600] {
        let (y, x) = counts(rows, 1);
        let weights = array::<f64>(&[rows], |row| (row % 3) as f64);
        let spoiled = |values: &Array, width: usize| {
            array::<f64>(values.shape(), |at| {
                if (at / width).is_multiple_of(3) {
                    [f64::NAN, -1e300][at / width % 2]
                } else {
                    values.view().get(at).min(2.0)
                }
            })
        };
        let clean = |values: &Array| array::<f64>(values.shape(), |at| values.view().get(at).min(2.0));
        for op in [Op::glm::<PoissonLog, _>(), Op::ordered_logistic_glm(), Op::categorical_logit_glm()] {
            let fit = |y: Array, x: Array| {
                fit(&Model::new(op).sandwich(), &y, &x, &[("weights", &weights)]).unwrap()
            };
            assert_same(&fit(spoiled(&y, 1), spoiled(&x, 2)), &fit(clean(&y), clean(&x)), 1e-9);
        }
    }
}

#[test]
fn the_size_of_the_weights_does_not_move_the_estimates() {
    let ((y, x), model) = (counts(80, 1), Model::of::<NegBinomial2Log, _>());
    let plain = fit(&model, &y, &x, &[]).unwrap();
    for weight in [1e-15, 1e15] {
        let own = fit(&model, &y, &x, &[("weights", &array::<f64>(&[], |_| weight))]).unwrap();
        assert!(
            own.converged()
                && own.estimates().iter().zip(plain.estimates()).all(|(a, b)| (a - b).abs() < 1e-9),
            "{own}"
        );
    }
}

#[test]
fn no_exposure_means_no_counts() {
    let ((y, x), model) = (counts(60, 1), Model::of::<NegBinomial2Log, _>());
    let y = array::<i32>(&[60], |row| if row < 5 { 0.0 } else { y.view().get(row) });
    let [offset, weights] =
        [f64::ln, f64::abs].map(|change| array::<f64>(&[60], |row| change(f64::from(row >= 5))));
    assert_same(
        &fit(&model, &y, &x, &[("offset", &offset)]).unwrap(),
        &fit(&model, &y, &x, &[("weights", &weights)]).unwrap(),
        1e-5,
    );
}

#[test]
fn least_squares_at_any_scale_and_with_no_residuals() {
    let (noise, model) = (uniform(5, 40), Model::of::<Normal, _>());
    let x = array::<f64>(&[40, 1], |row| row as f64);
    let with = |scale: f64, noise: &[f64]| {
        fit(&model, &array::<f64>(&[40], |row| scale * (1e3 + 0.1 * row as f64 + noise[row])), &x, &[])
            .unwrap()
    };
    let plain = with(1.0, &noise);
    for scale in [1e-80, 1e80] {
        let own = with(scale, &noise);
        assert!(
            own.converged()
                && own
                    .estimates()
                    .iter()
                    .zip(plain.estimates())
                    .all(|(a, b)| (a / scale / b - 1.0).abs() < 1e-9),
            "{own}"
        );
    }
    for scale in [0.0, 1.0] {
        let exact = with(scale, &[0.0; 40]);
        assert_eq!((exact.status(), exact.estimates()[2]), (Status::DispersionAtLimit, 0.0), "{exact}");
        assert!((exact.estimates()[1] - 0.1 * scale).abs() < 1e-12);
    }
}

#[test]
fn a_ridge_penalty_cures_separation_collinearity_and_too_many_columns() {
    let (values, y) = (uniform(6, 8 * 20), array::<u8>(&[8], |row| (row % 2) as f64));
    let x = array::<f64>(&[8, 20], |at| values[at - usize::from(at % 20 == 19)]);
    for op in [
        Op::glm::<BernoulliLogit, _>(),
        Op::glm::<Normal, _>(),
        Op::ordered_logistic_glm(),
        Op::categorical_logit_glm(),
    ] {
        assert_refused(
            fit(&Model::new(op), &y, &x, &[]),
            ErrorKind::Shape,
            "the 20 columns of x and the intercept outnumber its 8 rows",
        );
        let fit = fit(&Model::new(op).ridge(0.5), &y, &x, &[]).unwrap();
        let beta = fit.argument("beta").unwrap().into_vec::<f64>();
        let step = beta.len() / 20;
        assert!(
            fit.converged() && (beta[beta.len() - 1] - beta[beta.len() - 1 - step]).abs() < 1e-9,
            "{fit}"
        );
        assert!((1.0..7.0).contains(&fit.residual_degrees_of_freedom()));
    }
}

#[test]
fn classes_that_a_column_separates_or_that_are_missing() {
    let x = array::<f64>(&[30, 1], |row| row as f64);
    for model in [Op::ordered_logistic_glm(), Op::categorical_logit_glm()].map(Model::new) {
        assert_eq!(
            fit(&model, &array::<i32>(&[30], |row| (row / 10) as f64), &x, &[]).unwrap().status(),
            Status::Separated
        );
        let refusal = |class: fn(usize) -> f64| fit(&model, &array::<f64>(&[30], class), &x, &[]);
        assert_refused(refusal(|row| (1 + row % 3) as f64), ErrorKind::Domain, "no row has the class 0");
        assert_refused(refusal(|row| (row % 3) as f64 / 2.0), ErrorKind::Domain, "y[1] is 0.5");
        assert_refused(refusal(|row| row as f64 * 1e30), ErrorKind::TooLarge, "at most 5000 coefficients");
    }
}

#[test]
fn a_response_with_no_residuals_has_its_dispersion_at_the_limit() {
    let x = counts(100, 1).1;
    for (op, constant) in [
        (Op::glm::<GammaLog, _>(), 1.0),
        (Op::glm::<BetaProportionLogit, _>(), 0.3),
        (Op::glm::<BetaProportionLogit, _>(), 0.5),
    ] {
        let fit = fit(&Model::new(op), &array::<f64>(&[100], |_| constant), &x, &[]).unwrap();
        assert_eq!((fit.status(), fit.estimates()[3]), (Status::DispersionAtLimit, f64::INFINITY), "{fit}");
    }
}

#[test]
fn cut_points_and_offsets_may_lie_far_apart() {
    // Only the rows around 2,000 and 4,000 overlap with the next class.
    let x = array::<f64>(&[12, 1], |row| {
        [0.0, 1999.0, 2001.0, 2002.0, 2000.0, 2003.0, 3999.0, 4001.0, 4002.0, 4000.0, 4003.0, 6000.0][row]
    });
    let y = array::<i32>(&[12], |row| [0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0][row]);
    let ordered = fit(&Model::new(Op::ordered_logistic_glm()), &y, &x, &[]).unwrap();
    assert!(ordered.converged() && ordered.estimates()[2] - ordered.estimates()[1] > 1000.0, "{ordered}");

    let (model, y) = (Model::new(Op::categorical_logit_glm()), array::<i32>(&[12], |row| (row % 2) as f64));
    let [plain, shifted] = [0.0, 700.0].map(|shift| {
        fit(&model, &y, &x, &[("offset", &array::<f64>(&[2], |class| shift * class as f64))]).unwrap()
    });
    assert!(
        shifted.converged() && (plain.estimates()[0] - shifted.estimates()[0] - 700.0).abs() < 1e-8,
        "{shifted}"
    );
}

#[test]
fn the_cox_reid_likelihood_of_six_samples_is_maximised_where_it_is_nearly_flat() {
    let (x, counts) = (
        [0, 0, 0, 1, 0, 0, 1, 0, 1, 1, 1, 0],
        [[0, 8, 1, 0, 1, 1], [38, 49, 36, 18, 40, 30], [4, 2, 1, 3, 2, 1]],
    );
    let (x, y) =
        (array::<f64>(&[6, 2], |at| x[at].into()), array::<i32>(&[6, 3], |at| counts[at % 3][at / 3].into()));
    let fits = fit_many(&Cpu::new(), &Model::of::<NegBinomial2Log, _>().cox_reid(), &y, &x, &[]).unwrap();
    assert_eq!(
        Vec::from_iter(fits.iter().map(Fit::status)),
        [Status::Converged, Status::Converged, Status::DispersionAtLimit]
    );
    // From a direct maximisation in SciPy.
    assert!((fits[0].estimates()[3] - 6.0767).abs() < 1e-4, "{}", fits[0]);
}

#[test]
fn too_few_steps_do_not_look_converged() {
    let (y, x) = counts(100, 1);
    let fit = fit(&Model::of::<NegBinomial2Log, _>().max_steps(1), &y, &x, &[]).unwrap();
    assert!(fit.status() == Status::OutOfSteps && fit.standard_errors().iter().all(|error| error.is_nan()));
    assert!(fit.to_string().contains("NOT CONVERGED: out of steps"), "{fit}");
}

#[test]
fn bad_input_is_named() {
    use ErrorKind::*;
    let ((matrix, x), model) = (counts(20, 1), Model::of::<PoissonLog, _>());
    let y = matrix.reshaped(&[20]);
    let with = |values: &Array, place: usize, value: f64| {
        array::<f64>(values.shape(), |at| if at == place { value } else { values.view().get(at) })
    };
    assert_refused(fit(&model, &with(&y, 3, f64::NAN), &x, &[]), Domain, "y[3] is NaN");
    assert_refused(
        fit(&model, &y, &with(&x, 9, f64::INFINITY), &[]),
        Domain,
        "x[4, 1] is inf, but must be finite",
    );
    assert_refused(fit(&model, &y, &x, &[("weights", &with(&y, 2, -1.0))]), Domain, "weights[2] is -1");
    assert_refused(fit(&model, &y, &x, &[("offset", &with(&y, 1, f64::NAN))]), Domain, "offset[1] is NaN");
    assert_refused(
        fit(&model, &y, &x, &[("weights", &array::<f64>(&[], |_| 0.0))]),
        Domain,
        "all weights are 0",
    );
    assert_refused(
        fit(&model, &y, &x, &[("offset", &array::<f64>(&[3], |_| 0.0))]),
        Shape,
        "offset has shape [3]",
    );
    assert_refused(fit(&model, &x, &y, &[]), Shape, "x has shape [20], but must be [N, K]");
    assert_refused(fit(&model, &y, &x, &[("beta", &y)]), Argument, "beta cannot be given");
    assert_refused(fit(&model.clone().cox_reid(), &y, &x, &[]), Argument, "needs one fitted dispersion");
    assert_refused(fit(&model.clone().ridge(-1.0), &y, &x, &[]), Argument, "the ridge penalty is -1");
    assert_refused(fit(&model.clone().names(["one"]), &y, &x, &[]), Shape, "1 names, but x has 2 columns");
    assert_refused(fit(&Model::of::<BinomialLogit, _>(), &y, &x, &[]), Argument, "the argument n is missing");
    assert_refused(
        fit(&Model::of::<BinomialLogit, _>(), &y, &x, &[("n", &array::<i32>(&[], |_| 1.0))]),
        Domain,
        "at most n",
    );
    assert_refused(fit(&Model::of::<GammaLog, _>(), &with(&y, 0, 0.0), &x, &[]), Domain, "y[0] is 0");
    assert_refused(fit(&Model::new(Op::density::<Poisson, _>()), &y, &x, &[]), Argument, "only a GLM");
    assert_refused(model.fit(&Data::new(&Cpu::new(), x.view(), x.view())), Shape, "call `fit_many`");
}

#[test]
fn chunks_must_not_change_or_be_left_out() {
    let ((y, x), cpu, model) = (counts(20, 1), Cpu::new(), Model::of::<PoissonLog, _>());
    let data = Data::new(&cpu, y.view(), x.view());
    let mut passes = 0;
    let growing = model.fit_chunks(|add| {
        passes += 1;
        (0..passes).try_for_each(|_| add(&data))
    });
    assert_refused(growing, ErrorKind::Shape, "20 rows in the first pass, but 40 in a later one");
    let ignoring = model.fit_chunks(|add| add(&data).map(|()| _ = add(&Data::new(&cpu, y.view(), y.view()))));
    assert_refused(ignoring, ErrorKind::Shape, "chunk 1: it has 1 columns");
    let unread = model.fit_chunks::<Box<dyn std::error::Error>>(|_| Err("the disk has gone".into()));
    assert_eq!(unread.unwrap_err().to_string(), "the disk has gone");
}

#[test]
fn progress_reaches_every_response() {
    let ((y, x), seen) = (counts(10, 1200), Arc::new(Mutex::new(Vec::new())));
    let log = seen.clone();
    let model = Model::of::<PoissonLog, _>().progress(move |progress| log.lock().unwrap().push(progress));
    fit_many(&Cpu::serial(), &model, &y, &x, &[]).unwrap();
    let seen = seen.lock().unwrap();
    assert!(seen.is_sorted_by_key(|progress| (progress.finished, progress.passes)));
    assert_eq!([seen[0].finished, seen[seen.len() - 1].finished, seen[0].responses], [0, 1200, 1200]);
}

/// Student's t regression, which states no mean, no variance and no link, has two dispersions, and is not concave.
struct Robust;

impl Density<4> for Robust {
    const NAME: &'static str = "robust";
    const ARGS: [Arg; 4] = StudentT::ARGS;

    fn log_density<R: Real>(args: [Num<R>; 4]) -> Num<R> {
        StudentT::log_density(args)
    }
}

impl Glm<4> for Robust {
    const PREDICTOR: usize = 2;
}

/// Counts whose mean is the predictor itself, which must stay positive.
struct Additive;

impl Density<2> for Additive {
    const NAME: &'static str = "additive";
    const ARGS: [Arg; 2] = [Arg::data("y", Domain::COUNT), Arg::parameter("mean", Domain::POSITIVE)];

    fn log_density<R: Real>([y, mean]: [Num<R>; 2]) -> Num<R> {
        y * mean.ln() - mean
    }
}

impl Glm<2> for Additive {
    const PREDICTOR: usize = 1;
}

#[test]
fn a_family_with_only_a_density_reaches_a_score_of_0() {
    let ((counts, x), noise) = (counts(400, 1), uniform(7, 400));
    let heavy = |row: usize| {
        500.0 + 900.0 * x.view().get(2 * row) + 40.0 * (std::f64::consts::PI * (noise[row] - 0.5)).tan()
    };
    for (op, y) in [
        (Op::glm::<Robust, _>(), array::<f64>(&[400], heavy)),
        (Op::glm::<Additive, _>(), counts.reshaped(&[400])),
    ] {
        let fit = fit(&Model::new(op), &y, &x, &[]).unwrap();
        assert!(fit.converged() && fit.deviance().is_nan(), "{fit}");
        let fitted: Vec<_> = op.args().iter().map(|arg| fit.argument(arg.name())).collect();
        let mut args: Vec<Option<View<'_>>> =
            fitted.iter().map(|values| values.as_ref().map(Array::view)).collect();
        (args[0], args[op.position("x").unwrap()]) = (Some(y.view()), Some(x.view()));
        let outputs =
            op.run(&Cpu::new(), &args, None, &Options::default().sum(&[]).wanted(op.parameters())).unwrap();
        assert!((outputs.value.unwrap().values::<f64>()[0] - fit.log_likelihood()).abs() < 1e-9);
        for (arg, gradient) in
            op.args().iter().zip(outputs.gradients).filter_map(|(arg, gradient)| Some((arg, gradient?)))
        {
            let errors = fit.argument_errors(arg.name()).unwrap().into_vec::<f64>();
            assert!(
                gradient
                    .values::<f64>()
                    .iter()
                    .zip(errors)
                    .all(|(slope, error)| (slope * error).abs() < 1e-6),
                "{fit}"
            );
        }
    }
}
