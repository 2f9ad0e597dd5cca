//! The layers of networks, in `f32`.
//!
//! Every matrix lives in 32×32 blocks, which is the form that the register tile reads, so nothing
//! is packed before a product. Activations come in [`Strip`]s of 32 frames and weights in panels of
//! 32 outputs: strips are independent on the way forward and back, and panels in the update, so
//! either can go to any thread without changing a bit. Padding is zero and stays zero.

mod adam;
mod block;
mod softmax;
mod strip;
mod units;
mod weights;

pub use adam::{AdamStep, Moments};
pub use block::{Line, SIDE};
pub use softmax::{chances, log_softmax};
pub use strip::{Sources, Strip};
pub use weights::Weights;
