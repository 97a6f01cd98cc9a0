//! Draws the README's chart: two columns of small bar charts, each on a scale of its own from zero.

use crate::measure::{Runs, TimeUnit};

const COLUMNS: usize = 2;
const PANEL_WIDTH: usize = 420;
const PANEL_HEIGHT: usize = 112;
const TITLE_HEIGHT: usize = 28;
const ROW_HEIGHT: usize = 24;
/// The width of the contenders' names, to the left of the bars.
const NAMES_WIDTH: usize = 125;
const LONGEST_BAR: f64 = 215.0;
const STYLE: &str = "text { font: 13px system-ui, sans-serif; fill: #24292f } .title { font-weight: 600 } \
    rect { fill: #afb8c1 } .dpk { fill: #0969da } \
    @media (prefers-color-scheme: dark) { text { fill: #e6edf3 } rect { fill: #57606a } .dpk { fill: #4493f8 } }";

/// The bar chart of one race.
pub struct Panel {
    title: &'static str,
    unit: &'static str,
    bars: Vec<Bar>,
}

struct Bar {
    contender: &'static str,
    time: f64,
}

impl Panel {
    /// Charts the median of each contender. The first must be dpk, whose bar is highlighted.
    pub fn new(title: &'static str, unit: TimeUnit, contenders: &[(&'static str, &Runs)]) -> Self {
        let bars = contenders
            .iter()
            .map(|&(contender, runs)| Bar { contender, time: runs.median_in(unit) })
            .collect();
        Self { title, unit: unit.name, bars }
    }
}

/// Returns an SVG file of all `panels`.
pub fn draw(panels: &[Panel]) -> String {
    let width = COLUMNS * PANEL_WIDTH;
    let height = panels.len().div_ceil(COLUMNS) * PANEL_HEIGHT;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 {width} {height}'>\n\
         <style>{STYLE}</style>\n"
    );
    for (index, panel) in panels.iter().enumerate() {
        let x = index % COLUMNS * PANEL_WIDTH;
        let y = index / COLUMNS * PANEL_HEIGHT;
        svg += &format!("<g transform='translate({x} {y})'>\n{}</g>\n", draw_panel(panel));
    }
    svg + "</svg>\n"
}

fn draw_panel(panel: &Panel) -> String {
    let Panel { title, unit, bars } = panel;
    let longest_time = bars.iter().map(|bar| bar.time).fold(0.0, f64::max);
    let mut svg = format!("<text class='title' y='16'>{title}</text>\n");
    for (row, &Bar { contender, time }) in bars.iter().enumerate() {
        let top = TITLE_HEIGHT + ROW_HEIGHT * row;
        let baseline = top + 13;
        let length = time / longest_time * LONGEST_BAR;
        let label_x = NAMES_WIDTH as f64 + length + 6.0;
        let class = if row == 0 { "dpk" } else { "peer" };
        let digits = if time < 10.0 { 2 } else { 0 };
        svg += &format!(
            "<text y='{baseline}'>{contender}</text>\
             <rect class='{class}' x='{NAMES_WIDTH}' y='{top}' width='{length:.0}' height='17' rx='2'/>\
             <text x='{label_x:.0}' y='{baseline}'>{time:.digits$} {unit}</text>\n"
        );
    }
    svg
}
