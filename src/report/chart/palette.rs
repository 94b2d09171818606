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
pub(super) const ORANGE: RGBColor = RGBColor(230, 159, 0);
const SKY: RGBColor = RGBColor(136, 204, 238);
const WINE: RGBColor = RGBColor(136, 34, 85);
const TEAL: RGBColor = RGBColor(68, 170, 153);
const SAND: RGBColor = RGBColor(221, 204, 119);
const INDIGO: RGBColor = RGBColor(51, 34, 136);
const ROSE: RGBColor = RGBColor(204, 102, 119);
const PURPLE: RGBColor = RGBColor(170, 68, 153);
const GREEN: RGBColor = RGBColor(17, 119, 51);
const SILVER: RGBColor = RGBColor(200, 205, 212);
const SLATE: RGBColor = RGBColor(75, 85, 99);

pub(super) const ACCENT: RGBColor = BLUE;
pub(super) const REFUSED: RGBColor = RGBColor(170, 40, 50);

/// The colour of a series. The indices wrap around.
pub(super) fn series(index: usize) -> RGBColor {
    const COLOURS: [RGBColor; 9] = [ACCENT, SLATE, ORANGE, WINE, SKY, TEAL, SAND, INDIGO, ROSE];
    COLOURS[index % COLOURS.len()]
}

/// The colour of a part of the time. Neighbours differ in lightness as well as in hue.
pub(super) fn part(index: usize) -> RGBColor {
    const COLOURS: [RGBColor; 11] = [
        INDIGO, // planning
        PURPLE, // master start
        SILVER, // waiting
        ORANGE, // start-up
        WINE,   // opening
        SAND,   // disks
        GREEN,  // network
        SKY,    // processing
        ROSE,   // sharing cores
        SLATE,  // the tail
        TEAL,   // after the maps
    ];
    COLOURS[index % COLOURS.len()]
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
