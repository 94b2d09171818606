//! The charts of `sweep`: curves where one key varies, and a heat map where more do.

use super::Frame;
use super::sweep::described;
use crate::report::chart::{Axis, Cell, Curves, HeatMap, Mark, Plot, Point, Role, Series, Unit};
use crate::report::document::Block;
use crate::report::plots::{axis, curves, is_wide, wave_guides};
use crate::report::words::{held_seconds, task_count, total};
use crate::study::{Dimension, Estimate, Measure, Sweep, guessed_costs};
use crate::units::{counted, percent};

/// The chart of the time comes first.
pub(super) fn charts(frame: &Frame, sweep: &Sweep) -> Vec<Block> {
    let varied: Vec<_> = (0..sweep.dimensions.len())
        .filter(|&key| sweep.dimensions[key].levels.len() > 1)
        .collect();
    match varied[..] {
        [] => Vec::new(),
        [key] => Line::new(sweep, &sweep.dimensions[key]).charts(frame),
        [row, column, ..] => vec![heat_map(frame, sweep, row, column)],
    }
}

/// The settings of a sweep of one key, along an axis.
struct Line<'a> {
    sweep: &'a Sweep,
    key: &'a Dimension,
    /// Where each setting is, unless the key's values are not numbers and so are only named.
    numbers: Option<Vec<f64>>,
}

impl<'a> Line<'a> {
    fn new(sweep: &'a Sweep, key: &'a Dimension) -> Self {
        let numbers: Option<Vec<_>> = key.levels.iter().map(|level| level.number).collect();
        let fits_the_axis = |numbers: &Vec<f64>| {
            key.measure != Measure::Size || numbers.iter().all(|&number| number > 0.0)
        };
        Self {
            sweep,
            key,
            numbers: numbers.filter(fits_the_axis),
        }
    }

    fn x(&self, setting: usize) -> f64 {
        self.numbers
            .as_ref()
            .map_or(setting as f64, |numbers| numbers[setting])
    }

    fn axis(&self) -> Axis {
        let Some(numbers) = &self.numbers else {
            let names = self
                .key
                .levels
                .iter()
                .map(|level| level.label.clone())
                .collect();
            return Axis {
                names,
                ..axis(&self.key.name, Unit::Number, false)
            };
        };
        let least = numbers.iter().copied().fold(f64::MAX, f64::min);
        let is_wide = least > 0.0 && numbers.iter().any(|&number| number >= 8.0 * least);
        match self.key.measure {
            Measure::Size => axis(&self.key.name, Unit::Bytes, true),
            Measure::Time => axis(&self.key.name, Unit::Seconds, is_wide),
            Measure::Speed | Measure::Number => axis(&self.key.name, Unit::Number, is_wide),
        }
    }

    /// The settings that can run, from left to right.
    fn runnable(&self) -> Vec<(usize, &'a Estimate)> {
        let all = self.sweep.settings.iter().enumerate();
        let mut runnable: Vec<_> = all
            .filter_map(|(index, setting)| Some((index, setting.estimate.as_ref().ok()?)))
            .collect();
        runnable.sort_by(|one, other| self.x(one.0).total_cmp(&self.x(other.0)));
        runnable
    }

    fn series(
        &self,
        name: &str,
        value: impl Fn(&Estimate) -> f64,
        text: impl Fn(&Estimate) -> String,
    ) -> Series {
        let point = |(index, estimate)| Point {
            x: self.x(index),
            y: value(estimate),
            band: None,
            tip: format!("{}: {}", self.key.levels[index].label, text(estimate)),
        };
        Series {
            joined: self.numbers.is_some(),
            ..Series::line(name, self.runnable().into_iter().map(point).collect())
        }
    }

    /// One figure, with the best setting, today's and those that are refused.
    fn marked(
        &self,
        label: &str,
        unit: Unit,
        value: fn(&Estimate) -> f64,
        text: fn(&Estimate) -> String,
    ) -> Curves {
        let sweep = self.sweep;
        let mut plot = curves(
            self.axis(),
            label,
            unit,
            vec![self.series(label, value, text)],
        );
        let mark = |role, name: &str, x, estimate: &Estimate| Mark {
            x,
            y: value(estimate),
            label: format!("{name}: {}", text(estimate)),
            role,
        };
        plot.marks.extend(
            sweep.settings[sweep.best]
                .estimate
                .iter()
                .map(|best| mark(Role::Best, "Best", self.x(sweep.best), best)),
        );
        let today = sweep
            .current_setting
            .map(|index| self.x(index))
            .or(self.key.today.filter(|_| self.numbers.is_some()));
        plot.marks.extend(
            today
                .zip(sweep.current.as_ref().ok())
                .map(|(x, today)| mark(Role::Current, "Today", x, today)),
        );
        plot.y.log |= is_wide(plot.marks.iter().map(|mark| mark.y));
        plot.refused = (0..sweep.settings.len())
            .filter(|&index| sweep.settings[index].estimate.is_err())
            .map(|index| self.x(index))
            .collect();
        plot
    }

    fn times(&self, frame: &Frame) -> Block {
        let mut plot = self.marked("Time, with planning", Unit::Seconds, Estimate::total, total);
        let runnable = self.runnable();
        let mut remark = format!("Mean of {}", counted(frame.case().runs(), "run"));
        if guessed_costs(frame.case()).is_empty()
            && runnable.iter().all(|(_, estimate)| estimate.has_interval())
        {
            for (point, (_, estimate)) in plot.series[0].points.iter_mut().zip(&runnable) {
                point.band = Some((
                    estimate.planning + estimate.job.low,
                    estimate.planning + estimate.job.high,
                ));
            }
            remark += ", with its 95% interval";
        }
        if self.key.measure == Measure::Size && self.numbers.is_some() {
            plot.guides = wave_guides(
                &runnable
                    .iter()
                    .map(|&(index, estimate)| (self.x(index), estimate))
                    .collect::<Vec<_>>(),
            );
        }
        frame.chart(
            "job-time",
            &format!("Time by {}", self.key.name),
            &remark,
            Plot::Curves(plot),
        )
    }

    fn locality(&self) -> Curves {
        let share = |colour, name: &str, of: fn(&Estimate) -> f64| Series {
            colour,
            ..self.series(name, of, |estimate| percent(of(estimate)))
        };
        let shares = vec![
            share(0, "Bytes read locally", |estimate| estimate.local_bytes),
            share(1, "Node-local tasks", |estimate| estimate.locality[0]),
            share(2, "Rack-local tasks", |estimate| estimate.locality[1]),
            share(3, "Off-rack tasks", |estimate| estimate.locality[2]),
        ];
        curves(self.axis(), "Share", Unit::Share, shares)
    }

    fn charts(&self, frame: &Frame) -> Vec<Block> {
        let voice = frame.voice();
        let chart = |name, label: &str, plot| {
            frame.chart(
                name,
                &format!("{label} by {}", self.key.name),
                "",
                Plot::Curves(plot),
            )
        };
        let (tasks, held) = (voice.tasks_heading(), voice.held_heading());
        let mut charts = vec![
            self.times(frame),
            chart(
                "tasks",
                &tasks,
                self.marked(&tasks, Unit::Number, |estimate| estimate.splits, task_count),
            ),
        ];
        charts.extend(
            voice
                .has_locality
                .then(|| chart("locality", "Locality", self.locality())),
        );
        charts.push(chart(
            "container-seconds",
            &held,
            self.marked(
                &held,
                Unit::Number,
                |estimate| estimate.container_seconds,
                held_seconds,
            ),
        ));
        charts
    }
}

/// `row` and `column` are the keys down and across. Each cell shows its best over any other keys.
fn heat_map(frame: &Frame, sweep: &Sweep, row: usize, column: usize) -> Block {
    let (down, across) = (&sweep.dimensions[row], &sweep.dimensions[column]);
    let step_of = |setting: usize, key: usize| {
        let later: usize = sweep.dimensions[key + 1..]
            .iter()
            .map(|later| later.levels.len())
            .product();
        setting / later % sweep.dimensions[key].levels.len()
    };
    let refused = |_| Cell {
        value: None,
        is_best: false,
        is_today: false,
        tip: "refused".into(),
    };
    let mut cells: Vec<_> = (0..down.levels.len() * across.levels.len())
        .map(refused)
        .collect();
    for (index, setting) in sweep.settings.iter().enumerate() {
        let cell = &mut cells[step_of(index, row) * across.levels.len() + step_of(index, column)];
        cell.is_best |= index == sweep.best;
        cell.is_today |= Some(index) == sweep.current_setting;
        if let Ok(estimate) = &setting.estimate
            && cell.value.is_none_or(|value| estimate.total() < value)
        {
            cell.value = Some(estimate.total());
            cell.tip = format!(
                "{}: {}, {}",
                described(sweep, setting),
                total(estimate),
                frame.voice().tasks(estimate)
            );
        }
    }
    let labels = |dimension: &Dimension| {
        dimension
            .levels
            .iter()
            .map(|level| level.label.clone())
            .collect()
    };
    let remark = if sweep.settings.len() > cells.len() {
        "Each cell is the best over the other keys"
    } else {
        ""
    };
    let today = sweep
        .current
        .as_ref()
        .ok()
        .filter(|_| sweep.current_setting.is_none());
    let map = HeatMap {
        x_label: across.name.clone(),
        y_label: down.name.clone(),
        columns: labels(across),
        rows: labels(down),
        unit: Unit::Seconds,
        cells,
        today: today.map(|today| format!("Today is not among these: {}", total(today))),
    };
    frame.chart(
        "job-time",
        &format!("Time by {} and {}", down.name, across.name),
        remark,
        Plot::HeatMap(map),
    )
}
