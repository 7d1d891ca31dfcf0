//! Sorts along one dimension.

use burn::tensor::{Int, Tensor, kind::Numeric};
use ogive_core::stats::{Kind, Statistic};

/// The direction of a sort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// The smallest first, and NaN last.
    #[default]
    Ascending,
    /// NaN first, then the largest.
    Descending,
}

fn along(kind: Kind, dim: isize, order: Order) -> Statistic {
    Statistic::new(kind).axes(&[dim]).descending(order == Order::Descending)
}

statistics! {
    /// The elements in order along `dim`.
    sort, try_sort(dim: isize, order: Order) -> Tensor<D, K> = along(Kind::Sort, dim, order);
    /// The indices of a stable sort along `dim`.
    argsort, try_argsort(dim: isize, order: Order) -> Tensor<D, Int> = along(Kind::ArgSort, dim, order);
    /// [`sort()`] and [`argsort()`] in one pass.
    sort_with_indices, try_sort_with_indices(dim: isize, order: Order) -> (Tensor<D, K>, Tensor<D, Int>) =
        along(Kind::Sort, dim, order);
    /// The `k` largest elements along `dim`, the largest first.
    topk, try_topk(k: usize, dim: isize) -> Tensor<D, K> = along(Kind::TopK, dim, Order::Descending).k(k);
    /// [`topk()`], and the index that each element came from.
    topk_with_indices, try_topk_with_indices(k: usize, dim: isize) -> (Tensor<D, K>, Tensor<D, Int>) =
        along(Kind::TopK, dim, Order::Descending).k(k);
    /// The `k` smallest elements along `dim`, the smallest first.
    bottomk, try_bottomk(k: usize, dim: isize) -> Tensor<D, K> = along(Kind::TopK, dim, Order::Ascending).k(k);
    /// [`bottomk()`], and the index that each element came from.
    bottomk_with_indices, try_bottomk_with_indices(k: usize, dim: isize) -> (Tensor<D, K>, Tensor<D, Int>) =
        along(Kind::TopK, dim, Order::Ascending).k(k);
}
