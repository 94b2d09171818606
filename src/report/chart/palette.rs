//! The charts' colours. Those that tell data apart come from Okabe and Ito's and Paul Tol's colour-blind safe sets.

use plotters::style::RGBColor;

use super::{Role, Shade};

pub(super) const PAPER: RGBColor = RGBColor(255, 255, 255);
pub(super) const INK: RGBColor = RGBColor(31, 41, 51);
pub(super) const MUTED: RGBColor = RGBColor(95, 107, 122);
pub(super) const FAINT: RGBColor = RGBColor(165, 174, 185);
pub(super) const GRID: RGBColor = RGBColor(232, 235, 239);
pub(super) const WASH: RGBColor = RGBColor(245, 247, 249);

const BLUE: RGBColor = RGBColor(0, 114, 178);
const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub(super) const SKY: RGBColor = RGBColor(136, 204, 238);
const WINE: RGBColor = RGBColor(136, 34, 85);
const TEAL: RGBColor = RGBColor(68, 170, 153);
const SAND: RGBColor = RGBColor(221, 204, 119);
const INDIGO: RGBColor = RGBColor(51, 34, 136);
const ROSE: RGBColor = RGBColor(204, 102, 119);

/// The colour of the series or part at `index`.
pub(super) fn nth(index: usize) -> RGBColor {
    let colours = [
        BLUE, ORANGE, WINE, SKY, TEAL, SAND, INDIGO, ROSE, FAINT, INK,
    ];
    colours[index % colours.len()]
}

/// The colours of the series or parts, in order and without end.
pub(super) fn series() -> impl Iterator<Item = RGBColor> {
    (0..).map(nth)
}

/// The colour of a heat map at `depth`, from light at 0 to dark at 1.
pub(super) fn ramp(depth: f64) -> RGBColor {
    const STOPS: [[f64; 3]; 4] = [
        [250., 250., 222.],
        [165., 215., 200.],
        [66., 146., 190.],
        [28., 48., 110.],
    ];
    let along = depth.clamp(0.0, 1.0) * 3.0;
    let stop = (along as usize).min(2);
    let mixed = |channel: usize| {
        let from = STOPS[stop][channel];
        let to = STOPS[stop + 1][channel];
        (from + (to - from) * (along - stop as f64)) as u8
    };
    RGBColor(mixed(0), mixed(1), mixed(2))
}

/// A colour for text that can be read on `background`.
pub(super) fn legible_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let brightness = 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue);
    if brightness > 130.0 { INK } else { PAPER }
}

impl Role {
    pub(super) fn colour(self) -> RGBColor {
        match self {
            Self::Best => RGBColor(0, 128, 96),
            Self::Current => RGBColor(200, 80, 0),
        }
    }
}

impl Shade {
    pub(super) fn colour(self) -> RGBColor {
        match self {
            Self::NodeLocal => BLUE,
            Self::RackLocal => ORANGE,
            Self::OffRack => WINE,
            Self::Reduce => TEAL,
            Self::Wasted => FAINT,
        }
    }
}
