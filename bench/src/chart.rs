//! The README's chart: two columns of small bar charts, each on a scale of its own from zero.

const WIDTH: usize = 420;
const HEIGHT: usize = 112;
const NAMES_WIDTH: usize = 125;
const LONGEST_BAR: f64 = 215.0;
const STYLE: &str = "text { font: 13px system-ui, sans-serif; fill: #24292f } .title { font-weight: 600 } \
    rect { fill: #afb8c1 } .dpk { fill: #0969da } \
    @media (prefers-color-scheme: dark) { text { fill: #e6edf3 } rect { fill: #57606a } .dpk { fill: #4493f8 } }";

pub struct Race {
    pub title: &'static str,
    pub unit: &'static str,
    /// Each contender and its median, dpk first.
    pub times: Vec<(&'static str, f64)>,
}

pub fn draw(races: &[Race]) -> String {
    let width = 2 * WIDTH;
    let height = races.len().div_ceil(2) * HEIGHT;
    let panels = String::from_iter(races.iter().enumerate().map(|(at, race)| {
        let x = at % 2 * WIDTH;
        let y = at / 2 * HEIGHT;
        format!("<g transform='translate({x} {y})'>\n{}</g>\n", panel(race))
    }));
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 {width} {height}'>\n\
         <style>{STYLE}</style>\n{panels}</svg>\n"
    )
}

fn panel(Race { title, unit, times }: &Race) -> String {
    let longest = times.iter().map(|it| it.1).fold(0.0, f64::max);
    let bars = times.iter().enumerate().map(|(row, (name, time))| {
        let top = 28 + 24 * row;
        let length = time / longest * LONGEST_BAR;
        let line = top + 13;
        let end = NAMES_WIDTH as f64 + length + 6.0;
        let class = if row == 0 { "dpk" } else { "peer" };
        let digits = if *time < 10.0 { 2 } else { 0 };
        format!(
            "<text y='{line}'>{name}</text>\
             <rect class='{class}' x='{NAMES_WIDTH}' y='{top}' width='{length:.0}' height='17' rx='2'/>\
             <text x='{end:.0}' y='{line}'>{time:.digits$} {unit}</text>\n"
        )
    });
    format!("<text class='title' y='16'>{title}</text>\n{}", String::from_iter(bars))
}
