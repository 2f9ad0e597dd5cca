//! One suite of checks, run on every family, and the hard cases of each.

mod case;
mod densities;
mod hard;
mod inference;
mod limits;
mod published;
mod training;

/// Makes a test of every check for each case of `cases.json`.
macro_rules! suite {
    ($($case:ident)*) => {
        $(mod $case {
            suite!(@checks $case:
                densities::match_scipy
                densities::total_one
                densities::marginalise_missing_values
                densities::overlap_as_their_integrals
                densities::multiply_pointwise
                densities::are_those_of_the_samples
                inference::agrees_with_enumeration
                inference::is_the_same_after_saving
                inference::refuses_infinite_values
                training::never_falls
                training::keeps_frozen_groups
                training::ends_where_no_parameter_can_gain
                training::recovers_the_parameters
                training::merges_batches
                training::survives_a_state_without_data
                training::survives_degenerate_data
                training::lists_and_selects_parameters
            );
        })*

        #[test]
        fn every_case_is_run() {
            assert_eq!(crate::case::names(), [$(stringify!($case)),*]);
        }
    };
    (@checks $case:ident: $($module:ident::$check:ident)*) => {
        $(#[test]
        fn $check() {
            crate::$module::$check(&crate::case::Case::named(stringify!($case)));
        })*
    };
}

suite! {
    categorical gaussian_spherical gaussian_diagonal gaussian_full gaussian_tied
    mixture_spherical mixture_diagonal mixture_full mixture_tied
    multinomial multinomial_varying poisson negative_binomial student_t gamma von_mises
    autoregression regression vector_autoregression diagonal_autoregression
    switching_mean vector_switching_mean mixed mixed_with_memory
}
