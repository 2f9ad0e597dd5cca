//! One group of strands on its way forward through a network, and back.
//!
//! Every layer goes strip by strip: gather what its taps read, multiply, and apply its units. Since
//! a recurrent network's strips are its steps, the same loop is back-propagation through time.

use hmm_kernels::dense::{SIDE, Strip};

use crate::strand::Layout;
use crate::{Network, Shape, Strand, Tap, Units};

/// What one layer leaves behind, for each strip.
#[derive(Clone, Debug, Default)]
struct Trace {
    inputs: Vec<Strip>,
    /// A gated layer's sums, and later the loss's derivatives by them.
    gates: Vec<Strip>,
    outputs: Vec<Strip>,
    /// The loss's derivatives by the outputs, and later by the sums.
    errors: Vec<Strip>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tape {
    layout: Layout,
    traces: Vec<Trace>,
    /// For each layer, the loss's derivatives by one strip of its inputs, and room to turn its errors.
    spare: Vec<[Strip; 2]>,
    row: Vec<f32>,
    sources: Vec<Option<(usize, usize)>>,
}

/// How a pass that will be followed back drops units: their share, and a source of seeds.
pub(crate) type Dropout<'a> = (f32, &'a mut dyn FnMut() -> u32);

fn grow(strips: &mut Vec<Strip>, count: usize, columns: usize) {
    strips.resize_with(count.max(strips.len()), || Strip::new(columns));
}

impl Tape {
    pub fn forward(&mut self, network: &Network, strands: &[Strand], mut dropout: Option<Dropout>) {
        let shape = network.shape();
        self.layout.arrange(strands, shape.is_recurrent());
        self.traces.resize_with(shape.layers.len(), Trace::default);
        self.row.resize(shape.width(None), 0.0);
        let strips = self.layout.strips();
        // Without a way back, each strip's inputs can take the place of the last one's.
        let kept = if dropout.is_some() { strips } else { 1 };
        for (at, (layer, weights)) in shape.layers.iter().zip(&network.weights).enumerate() {
            let trace = &mut self.traces[at];
            grow(&mut trace.inputs, kept, weights.inputs());
            grow(
                &mut trace.gates,
                kept * usize::from(layer.units == Units::Gated),
                weights.outputs(),
            );
            grow(&mut trace.outputs, strips, layer.width);
            for strip in in_order(strips, shape.direction(at) < 0) {
                self.gather(shape, strands, at, (strip, strip % kept));
                let Trace { inputs, gates, outputs, .. } = &mut self.traces[at];
                let (input, output) = (&inputs[strip % kept], &mut outputs[strip]);
                weights.forward(input, gates.get_mut(strip % kept).unwrap_or(output));
                match (layer.units, &mut dropout) {
                    (Units::Linear, _) => {}
                    (Units::Rectified, Some((share, seed))) => output.rectify(*share, seed()),
                    (Units::Rectified, None) => output.rectify(0.0, 0),
                    (Units::Sigmoid, _) => output.sigmoid(),
                    (Units::Gated, _) => output.gate(&mut gates[strip % kept], input),
                }
            }
        }
    }

    fn gather(
        &mut self,
        shape: &Shape,
        strands: &[Strand],
        at: usize,
        (strip, slot): (usize, usize),
    ) {
        let mut inputs = std::mem::take(&mut self.traces[at].inputs);
        inputs[slot].set_rows(self.layout.cells(strip).len());
        for (tap, block) in shape.taps(at) {
            if let Some(layer) = tap.layer {
                self.locate(shape, strands, strip, tap);
                inputs[slot].gather(block, &self.traces[layer].outputs, &self.sources);
                continue;
            }
            for (row, &(strand, step)) in self.layout.cells(strip).iter().enumerate() {
                let Strand { features, first, .. } = strands[strand];
                let ahead = (step as isize + isize::from(tap.offset)) * isize::from(shape.step);
                let centre = first.saturating_add_signed(ahead);
                shape.window.fill(features, shape.columns, centre, &mut self.row);
                inputs[slot].write_row(row, block, &self.row);
            }
        }
        self.traces[at].inputs = inputs;
    }

    /// Finds the rows of a hidden layer that a tap reads for a strip.
    fn locate(&mut self, shape: &Shape, strands: &[Strand], strip: usize, tap: Tap) {
        let direction = tap.layer.map_or(0, |layer| shape.direction(layer));
        let source = |&(strand, step): &(usize, usize)| {
            let (wanted, last) =
                (step as isize + isize::from(tap.offset), strands[strand].rows - 1);
            let unborn = direction > 0 && wanted < 0 || direction < 0 && wanted > last as isize;
            (!unborn).then(|| self.layout.place(strand, (wanted.max(0) as usize).min(last)))
        };
        self.sources.clear();
        self.sources.extend(self.layout.cells(strip).iter().map(source));
    }

    /// Copies out the network's outputs for a strand, from one of its steps on.
    pub fn read<'a>(&self, strand: usize, from: usize, rows: impl Iterator<Item = &'a mut [f32]>) {
        let outputs = &self.traces[self.traces.len() - 1].outputs;
        for (step, values) in (from..).zip(rows) {
            let (strip, row) = self.layout.place(strand, step);
            outputs[strip].read_row(row, values);
        }
    }

    /// Takes the strands back. `loss` turns each one's outputs into the derivatives by them.
    pub fn backward<R>(
        &mut self,
        network: &Network,
        strands: &[Strand],
        dropout: f32,
        loss: impl Fn(&Strand, &mut [f32]) -> R,
    ) -> Vec<R> {
        let (shape, strips) = (network.shape(), self.layout.strips());
        self.prepare(network);
        let (top, width, mut values) = (shape.layers.len() - 1, shape.outputs(), Vec::new());
        let judge = |(at, strand): (usize, &Strand)| {
            values.resize(strand.rows * width, 0.0);
            self.read(at, 0, values.chunks_mut(width));
            let result = loss(strand, &mut values);
            for (step, values) in values.chunks(width).enumerate() {
                let (strip, row) = self.layout.place(at, step);
                self.traces[top].errors[strip].write_row(row, 0, values);
            }
            result
        };
        let results = strands.iter().enumerate().map(judge).collect();
        for (at, layer) in shape.layers.iter().enumerate().rev() {
            for strip in in_order(strips, shape.direction(at) > 0) {
                let Trace { inputs, gates, outputs, errors } = &mut self.traces[at];
                match layer.units {
                    Units::Linear => {}
                    Units::Rectified => errors[strip].rectify_back(&outputs[strip], dropout),
                    Units::Sigmoid => errors[strip].sigmoid_back(&outputs[strip]),
                    Units::Gated => errors[strip].gate_back(&mut gates[strip], &inputs[strip]),
                }
                self.pass_down(network, strands, at, strip);
            }
        }
        results
    }

    fn prepare(&mut self, network: &Network) {
        let shape = network.shape();
        for (trace, layer) in self.traces.iter_mut().zip(&shape.layers) {
            grow(&mut trace.errors, self.layout.strips(), layer.width);
            for (strip, errors) in trace.errors[..self.layout.strips()].iter_mut().enumerate() {
                errors.clear(self.layout.cells(strip).len());
            }
        }
        for at in self.spare.len()..shape.layers.len() {
            let hidden = shape.layers[at].taps.iter().filter_map(|tap| tap.layer);
            let columns = hidden.map(|layer| shape.layers[layer].width.next_multiple_of(SIDE));
            self.spare.push([columns.sum(), network.weights[at].outputs()].map(Strip::new));
        }
    }

    /// Adds one strip's share to the errors of the layers that its taps read.
    fn pass_down(&mut self, network: &Network, strands: &[Strand], at: usize, strip: usize) {
        let shape = network.shape();
        if shape.layers[at].taps[0].layer.is_none() {
            return;
        }
        let [by_inputs, turned] = &mut self.spare[at];
        network.weights[at].backward(self.traces[at].by_sums(strip), by_inputs, turned);
        for (tap, block) in shape.taps(at) {
            let Some(layer) = tap.layer else { break };
            self.locate(shape, strands, strip, tap);
            let errors = &mut self.traces[layer].errors;
            self.spare[at][0].scatter(block, errors, &self.sources);
            if layer == at && shape.layers[at].units == Units::Gated {
                let direct = std::mem::replace(&mut errors[strip], Strip::new(0));
                direct.scatter(0, errors, &self.sources);
                errors[strip] = direct;
            }
        }
    }

    /// For each strip, a layer's inputs and the loss's derivatives by its sums.
    pub fn factors(&self, layer: usize) -> impl Iterator<Item = (&Strip, &Strip)> {
        let trace = &self.traces[layer];
        (0..self.layout.strips()).map(|strip| (&trace.inputs[strip], trace.by_sums(strip)))
    }
}

impl Trace {
    fn by_sums(&self, strip: usize) -> &Strip {
        self.gates.get(strip).unwrap_or(&self.errors[strip])
    }
}

fn in_order(count: usize, reversed: bool) -> impl Iterator<Item = usize> {
    (0..count).map(move |at| if reversed { count - 1 - at } else { at })
}
