//! Densities and GLMs with one term for each row.

use crate::Op;

pub(super) fn ops() -> Vec<&'static Op> {
    vec![
        Op::dirichlet(),
        Op::multi_normal_cholesky(),
        Op::ordered_logistic(),
        Op::ordered_logistic_glm(),
        Op::categorical_logit_glm(),
        Op::categorical_logit(),
        Op::multinomial(),
        Op::multinomial_logit(),
        Op::dirichlet_multinomial(),
        Op::lkj_corr_cholesky(),
    ]
}
