//! A line for each section: a dot for each ratio, and a bar at their geometric mean.

use std::path::Path;

use plotters::prelude::*;
use tine_bench_php::Outcome;
use tine_bench_table::geometric_mean;

const DOT: RGBColor = RGBColor(31, 111, 180);

pub fn draw(sections: &[(&str, Vec<f64>)], path: &Path) -> Outcome {
    let all = || sections.iter().flat_map(|(_, ratios)| ratios).map(|ratio| ratio.log2());
    let (least, most) = (all().fold(0.0, f64::min).floor(), all().fold(1.0, f64::max).ceil());
    let lines = sections.len() as i32;

    let canvas = SVGBackend::new(path, (860, 70 + 30 * lines as u32)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&canvas)
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(270)
        .build_cartesian_2d(least..most, -1..lines)?;
    let label = |line: &i32| {
        let section = usize::try_from(lines - 1 - line).ok().and_then(|index| sections.get(index));
        section.map(|(title, ratios)| format!("{title}: {:.1}x", geometric_mean(ratios))).unwrap_or_default()
    };
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.08))
        .label_style(("sans-serif", 16))
        .x_desc("Times as fast as the fastest peer")
        .x_labels((most - least) as usize + 2)
        .x_label_formatter(&|power| if power.fract() == 0.0 { format!("{}x", power.exp2()) } else { String::new() })
        .y_labels(sections.len() + 2)
        .y_label_formatter(&label)
        .draw()?;
    chart.draw_series([PathElement::new([(0.0, -1), (0.0, lines)], BLACK.mix(0.6))])?;
    for (line, (_, ratios)) in (0..lines).rev().zip(sections) {
        chart.draw_series(ratios.iter().map(|ratio| Circle::new((ratio.log2(), line), 4, DOT.mix(0.45).filled())))?;
        let mean = EmptyElement::at((geometric_mean(ratios).log2(), line));
        chart.draw_series([mean + Rectangle::new([(-1, -10), (2, 10)], BLACK.filled())])?;
    }
    Ok(canvas.present()?)
}
