//! Streams an iterator of lines through [`BufRead`], which is the input type of `tobj`.

use std::io::{self, BufRead, Read};

const BUFFERED_LINE_COUNT: usize = 256;

/// Each item of `lines` is the fragments of one line, without its line break.
pub(super) struct LineReader<I> {
    lines: I,
    buffer: Vec<u8>,
    consumed_byte_count: usize,
}

impl<I> LineReader<I> {
    pub fn new(lines: I) -> Self {
        Self { lines, buffer: Vec::new(), consumed_byte_count: 0 }
    }
}

impl<'a, I: Iterator<Item: IntoIterator<Item = &'a str>>> BufRead for LineReader<I> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed_byte_count == self.buffer.len() {
            self.buffer.clear();
            self.consumed_byte_count = 0;
            for fragments in self.lines.by_ref().take(BUFFERED_LINE_COUNT) {
                for fragment in fragments {
                    self.buffer.extend_from_slice(fragment.as_bytes());
                }
                self.buffer.push(b'\n');
            }
        }
        Ok(&self.buffer[self.consumed_byte_count..])
    }

    fn consume(&mut self, byte_count: usize) {
        self.consumed_byte_count += byte_count;
    }
}

impl<'a, I: Iterator<Item: IntoIterator<Item = &'a str>>> Read for LineReader<I> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.fill_buf()?.read(output)?;
        self.consume(byte_count);
        Ok(byte_count)
    }
}
