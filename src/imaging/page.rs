//! Self-contained HTML pages for reports: one file that needs no network.

pub(crate) mod plot;

use std::io::Write;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Error, Fault, Format, Image, Look, write_atomically};

/// A page that is built from the top down. All text is escaped.
///
/// ```
/// use tidelight::imaging::{Image, Look, page::Page};
///
/// let mut page = Page::new("Photons < 1e6");
/// page.table(&["Count", "Error"], [["1e5", "0.02"], ["1e6", "0.01"]]);
/// page.pictures([("1e5", &Image::from_fn(8, 8, |_, _| [0.5; 3]))], &Look::default())?;
/// assert!(page.to_html().contains("<h1>Photons &lt; 1e6</h1>"));
/// # Ok::<(), tidelight::imaging::Fault>(())
/// ```
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    style: String,
    script: String,
    body: String,
}

impl Page {
    /// Returns a page with only its title.
    pub fn new(title: &str) -> Self {
        Self {
            title: escape_html(title),
            style: include_str!("page.css").into(),
            script: String::new(),
            body: String::new(),
        }
    }

    /// Adds CSS rules after the common ones.
    pub(crate) fn add_style(&mut self, css: &str) {
        self.style += css;
    }

    /// Adds JavaScript, which runs as a module once the page is parsed.
    pub(crate) fn add_script(&mut self, javascript: &str) {
        self.script += javascript;
    }

    /// Adds HTML or SVG as it is. Pass any text inside it through [`escape_html`].
    pub(crate) fn add_markup(&mut self, html: &str) {
        self.body += html;
        self.body += "\n";
    }

    /// Starts a section.
    pub fn heading(&mut self, text: &str) {
        self.add_markup(&format_element("h2", text));
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: &str) {
        self.add_markup(&format_element("p", text));
    }

    /// Adds a table.
    pub fn table<Row>(&mut self, header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Row>)
    where
        Row: IntoIterator<Item: AsRef<str>>,
    {
        let rows = rows.into_iter().map(|row| row.into_iter().map(|cell| escape_html(cell.as_ref())).collect());
        self.add_markup_table(header, rows);
    }

    /// Adds a table whose cells are HTML. On a narrow screen each cell is shown under its column's name.
    pub(crate) fn add_markup_table(&mut self, header: &[impl AsRef<str>], rows: impl Iterator<Item = Vec<String>>) {
        let header_cells: String = header.iter().map(|cell| format_element("th", cell.as_ref())).collect();
        self.add_markup(&format!("<div class=\"table\"><table><tr>{header_cells}</tr>"));
        for row in rows {
            let labels = header.iter().map(|label| escape_html(label.as_ref())).chain(std::iter::repeat(String::new()));
            let cells: String =
                row.iter().zip(labels).map(|(cell, label)| format!("<td data-label=\"{label}\">{cell}</td>")).collect();
            self.add_markup(&format!("<tr>{cells}</tr>"));
        }
        self.add_markup("</table></div>");
    }

    /// Adds a shell command under a `label`.
    pub fn add_command(&mut self, label: &str, command: &str) {
        self.add_markup(&format!("<p>{} {}</p>", escape_html(label), format_element("code", command)));
    }

    /// Adds images side by side, each above its caption.
    pub fn pictures<'a>(
        &mut self,
        images: impl IntoIterator<Item = (impl AsRef<str>, &'a Image)>,
        look: &Look,
    ) -> Result<(), Fault> {
        let mut figures = String::new();
        for (caption, image) in images {
            let caption = escape_html(caption.as_ref());
            let url = encode_png_data_url(image, look)?;
            figures +=
                &format!("<figure><img src=\"{url}\" alt=\"{caption}\"><figcaption>{caption}</figcaption></figure>");
        }
        self.add_markup(&format!("<div class=\"images\">{figures}</div>"));
        Ok(())
    }

    /// Returns the whole document.
    pub fn to_html(&self) -> String {
        let Self { title, style, script, body } = self;
        format!(include_str!("page.html"), title = title, style = style, script = script, body = body)
    }

    /// Writes the document atomically.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_atomically(&path, |writer| writer.write_all(self.to_html().as_bytes()))
            .map_err(|error| Error::from_write_failure(path.as_ref(), error))
    }
}

/// Returns a `data:` URL that holds `image` as a PNG.
pub(crate) fn encode_png_data_url(image: &Image, look: &Look) -> Result<String, Fault> {
    Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(image.encode(Format::Png, look)?)))
}

/// Escapes `text` for use inside an element or a double-quoted attribute.
pub(crate) fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn format_element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escape_html(text))
}
