//! A sheet to draw on. Positions are in pixels from the top left.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use colorous::Color;
use std::error::Error;
use std::path::Path;
use std::sync::LazyLock;
use tiny_skia::{ColorU8, FillRule, LineJoin, Paint, PathBuilder, Pixmap, PixmapPaint, Stroke, Transform};

pub const INK: Color = Color { r: 40, g: 40, b: 46 };
/// The heights of text.
pub const TITLE: f32 = 26.0;
pub const LABEL: f32 = 20.0;
pub const SMALL: f32 = 17.0;

static FONT: LazyLock<FontRef> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::regular()).expect("the built-in font is sound"));

pub type Point = (f32, f32);

#[derive(Clone, Copy)]
pub struct Area {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

impl Area {
    pub fn right(&self) -> f32 {
        self.left + self.width
    }

    pub fn bottom(&self) -> f32 {
        self.top + self.height
    }

    /// The point at these fractions of the way rightward and upward.
    pub fn at(&self, across: f32, up: f32) -> Point {
        (self.left + across * self.width, self.bottom() - up * self.height)
    }
}

/// Which point of a text lies at the position given.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// The middle of a text that reads upward.
    Upward,
}

pub struct Canvas(Pixmap);

impl Canvas {
    pub fn new(width: f32, height: f32) -> Result<Self, &'static str> {
        let mut pixels = Pixmap::new(width as u32, height as u32).ok_or("the picture would be too large")?;
        pixels.fill(tiny_skia::Color::WHITE);
        Ok(Self(pixels))
    }

    pub fn save(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let ([width, height], mut bytes) = (self.size(), Vec::new());
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_filter(png::Filter::Up);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels().collect::<Vec<_>>().as_flattened())?;
        writer.finish()?;
        Ok(std::fs::write(path, bytes)?)
    }

    pub fn size(&self) -> [u32; 2] {
        [self.0.width(), self.0.height()]
    }

    /// Red, green and blue, row by row from the top.
    pub fn pixels(&self) -> impl Iterator<Item = [u8; 3]> {
        self.0.pixels().iter().map(|pixel| [pixel.red(), pixel.green(), pixel.blue()])
    }

    /// Colours each pixel of an area by its column and row, counted from the bottom left.
    pub fn shade(&mut self, area: Area, colour_at: impl Fn([usize; 2]) -> Color) {
        let stride = self.0.width() as usize;
        let rows = self.0.pixels_mut().chunks_mut(stride).skip(area.top as usize).take(area.height as usize);
        for (row, pixels) in rows.rev().enumerate() {
            for (column, pixel) in pixels.iter_mut().skip(area.left as usize).take(area.width as usize).enumerate() {
                let Color { r, g, b } = colour_at([column, row]);
                *pixel = ColorU8::from_rgba(r, g, b, u8::MAX).premultiply();
            }
        }
    }

    pub fn line(&mut self, points: &[Point], width: f32, colour: Color) {
        if let Some(path) = path_through(points) {
            let stroke = Stroke { width, line_join: LineJoin::Round, ..Stroke::default() };
            self.0.stroke_path(&path, &paint(colour), &stroke, Transform::identity(), None);
        }
    }

    /// A thin straight line, moved onto the pixels' centres to keep it sharp.
    pub fn rule(&mut self, from: Point, to: Point, colour: Color) {
        self.line(&[from, to].map(|(x, y)| (x.floor() + 0.5, y.floor() + 0.5)), 1.0, colour);
    }

    pub fn outline(&mut self, area: Area) {
        let (left, top, right, bottom) = (area.left - 0.5, area.top - 0.5, area.right() + 0.5, area.bottom() + 0.5);
        self.line(&[(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], 1.0, INK);
    }

    pub fn polygon(&mut self, corners: &[Point], colour: Color) {
        self.fill(path_through(corners), colour);
    }

    pub fn dot(&mut self, (x, y): Point, radius: f32, colour: Color) {
        self.fill(PathBuilder::from_circle(x, y, radius), colour);
    }

    fn fill(&mut self, path: Option<tiny_skia::Path>, colour: Color) {
        if let Some(path) = path {
            self.0.fill_path(&path, &paint(colour), FillRule::Winding, Transform::identity(), None);
        }
    }

    pub fn text(&mut self, text: &str, (x, y): Point, height: f32, anchor: Anchor) {
        let Some(strip) = typeset(text, height) else { return };
        let (length, half_height) = (strip.width() as f32, (height / 2.0).round());
        let (before, degrees) = match anchor {
            Anchor::Start => (0.0, 0.0),
            Anchor::Middle => (length / 2.0, 0.0),
            Anchor::End => (length, 0.0),
            Anchor::Upward => (length / 2.0, -90.0),
        };
        let place = Transform::from_translate(x.round(), y.round()).pre_rotate(degrees);
        let place = place.pre_translate(-before.round(), -half_height);
        self.0.draw_pixmap(0, 0, strip.as_ref(), &PixmapPaint::default(), place, None);
    }
}

pub fn text_width(text: &str, height: f32) -> f32 {
    let font = FONT.as_scaled(height);
    text.chars().map(|letter| font.h_advance(font.glyph_id(letter))).sum::<f32>().ceil()
}

/// A line of text on a clear strip; `None` if it is empty.
fn typeset(text: &str, height: f32) -> Option<Pixmap> {
    let font = FONT.as_scaled(height);
    let width = text_width(text, height) as u32;
    let mut strip = Pixmap::new(width, height as u32 + 2)?;
    let mut pen = point(0.0, font.ascent().round());
    for id in text.chars().map(|letter| font.glyph_id(letter)) {
        if let Some(glyph) = font.outline_glyph(id.with_scale_and_position(height, pen)) {
            let corner = glyph.px_bounds().min;
            glyph.draw(|x, y, coverage| {
                let (x, y) = ((corner.x + x as f32) as u32, (corner.y + y as f32) as u32);
                if let Some(pixel) = strip.pixels_mut().get_mut((y * width + x.min(width - 1)) as usize) {
                    let alpha = pixel.alpha().saturating_add((coverage * 255.0) as u8);
                    *pixel = ColorU8::from_rgba(INK.r, INK.g, INK.b, alpha).premultiply();
                }
            });
        }
        pen.x += font.h_advance(id);
    }
    Some(strip)
}

fn path_through(points: &[Point]) -> Option<tiny_skia::Path> {
    let (&(x, y), rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(x, y);
    rest.iter().for_each(|&(x, y)| path.line_to(x, y));
    path.finish()
}

fn paint(Color { r, g, b }: Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(r, g, b, u8::MAX);
    paint
}
