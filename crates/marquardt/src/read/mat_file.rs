//! The arrays in a MATLAB file of version 4 to 7, by MathWorks' "MAT-File Format".
//!
//! The crates for this format do not serve: `matfile` leaves out text and structures in silence, and `matrw`
//! fails on much that MATLAB and SciPy write. The tests compare this reader with SciPy's on MATLAB's own files.

use std::io::Read;

use bytes::Bytes;

/// The bytes before the first variable of version 5 and later: free text, an offset, the version, and `IM` in the
/// file's byte order.
pub const HEADER: usize = 128;
/// How deeply cells and structures may lie within each other.
const MAX_DEPTH: usize = 32;

/// The types of data elements (table 1-1).
const INT8: u32 = 1;
const UINT8: u32 = 2;
const INT16: u32 = 3;
const UINT16: u32 = 4;
const INT32: u32 = 5;
const UINT32: u32 = 6;
const SINGLE: u32 = 7;
const DOUBLE: u32 = 9;
const INT64: u32 = 12;
const UINT64: u32 = 13;
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const UTF8: u32 = 16;
const UTF16: u32 = 17;
const UTF32: u32 = 18;

/// The classes of arrays (table 1-3), and the flags beside them. MATLAB's own objects have the class 17.
const CELL_CLASS: u32 = 1;
const STRUCTURE_CLASS: u32 = 2;
const CHARACTER_CLASS: u32 = 4;
const SPARSE_CLASS: u32 = 5;
const SINGLE_CLASS: u32 = 7;
const NUMERIC_CLASSES: std::ops::RangeInclusive<u32> = 6..=15;
const OPAQUE_CLASS: u32 = 17;
const LOGICAL_FLAG: u32 = 0x200;
const COMPLEX_FLAG: u32 = 0x800;

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Four,
    FiveToSeven { is_big_endian: bool },
    Hdf5,
}

pub struct Array {
    pub name: String,
    /// Its values are stored with the first of these running fastest.
    pub sizes: Vec<usize>,
    pub contents: Contents,
}

pub enum Contents {
    Numbers {
        real: Element,
        imaginary: Option<Element>,
        is_single: bool,
        is_logical: bool,
    },
    /// In UTF-16.
    Text(Vec<u16>),
    Cells(Vec<Array>),
    /// For each of its elements, a value for each field.
    Structure {
        fields: Vec<String>,
        values: Vec<Array>,
    },
    Sparse,
    Object,
}

/// A run of values of one type. MATLAB stores doubles in the smallest type that holds them.
pub struct Element {
    kind: u32,
    bytes: Bytes,
    is_big_endian: bool,
}

pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Version {
    /// That of the file which begins with these bytes, if it is MATLAB's.
    pub fn of(start: &[u8]) -> Option<Self> {
        match start.get(124..HEADER) {
            Some([0, 1, b'I', b'M']) => Some(Self::FiveToSeven { is_big_endian: false }),
            Some([1, 0, b'M', b'I']) => Some(Self::FiveToSeven { is_big_endian: true }),
            Some([0, 2, b'I', b'M'] | [2, 0, b'M', b'I']) => Some(Self::Hdf5),
            _ => Matrix4::at(start).map(|_| Self::Four),
        }
    }
}

/// The variables of a file; `None` if it is damaged.
pub fn variables(mut bytes: Bytes, version: Version) -> Option<Vec<Array>> {
    let mut found = Vec::new();
    let Version::FiveToSeven { is_big_endian } = version else {
        while !bytes.is_empty() {
            found.push(Matrix4::take(&mut bytes)?);
        }
        return Some(found);
    };
    let mut elements = Elements { rest: bytes.slice(HEADER..), is_big_endian };
    while !elements.rest.is_empty() {
        found.push(elements.array(0)?);
    }
    // The data of objects follow the variables, with no name.
    found.retain(|array| !array.name.is_empty());
    Some(found)
}

fn take(bytes: &mut Bytes, count: usize) -> Option<Bytes> {
    if count <= bytes.len() { Some(bytes.split_to(count)) } else { None }
}

impl Element {
    fn size(kind: u32) -> Option<usize> {
        match kind {
            INT8 | UINT8 | UTF8 => Some(1),
            INT16 | UINT16 | UTF16 => Some(2),
            INT32 | UINT32 | SINGLE | UTF32 => Some(4),
            INT64 | UINT64 | DOUBLE => Some(8),
            _ => None,
        }
    }

    fn count(&self) -> usize {
        Self::size(self.kind).map_or(0, |size| self.bytes.len() / size)
    }

    /// The bytes of one value, the lowest first.
    fn value<const SIZE: usize>(&self, index: usize) -> [u8; SIZE] {
        let mut bytes = self.bytes.as_chunks().0[index];
        if self.is_big_endian {
            bytes.reverse();
        }
        bytes
    }

    pub fn number(&self, index: usize) -> Number {
        Number::Integer(match self.kind {
            DOUBLE => return Number::Float(f64::from_le_bytes(self.value(index))),
            SINGLE => return Number::Float(f32::from_le_bytes(self.value(index)).into()),
            INT8 => i8::from_le_bytes(self.value(index)).into(),
            INT16 => i16::from_le_bytes(self.value(index)).into(),
            INT32 => i32::from_le_bytes(self.value(index)).into(),
            INT64 => i64::from_le_bytes(self.value(index)).into(),
            UINT16 | UTF16 => u16::from_le_bytes(self.value(index)).into(),
            UINT32 | UTF32 => u32::from_le_bytes(self.value(index)).into(),
            UINT64 => u64::from_le_bytes(self.value(index)).into(),
            _ => self.bytes[index].into(),
        })
    }

    fn whole_numbers<T: TryFrom<i128>>(&self) -> Option<Vec<T>> {
        let whole = |index| match self.number(index) {
            Number::Integer(integer) => integer.try_into().ok(),
            Number::Float(float) => (float as i128).try_into().ok(),
        };
        (0..self.count()).map(whole).collect()
    }

    fn text(&self) -> Option<Vec<u16>> {
        let text: String = match self.kind {
            UTF8 => String::from_utf8_lossy(&self.bytes).into_owned(),
            UTF32 => self.whole_numbers()?.into_iter().map(char::from_u32).collect::<Option<_>>()?,
            _ => return self.whole_numbers(),
        };
        Some(text.encode_utf16().collect())
    }
}

/// A name ends at its first zero.
fn name_in(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

/// Data elements, one after another.
struct Elements {
    rest: Bytes,
    is_big_endian: bool,
}

impl Elements {
    fn word(&mut self) -> Option<u32> {
        let bytes = *take(&mut self.rest, 4)?.first_chunk()?;
        Some(if self.is_big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) })
    }

    fn next(&mut self) -> Option<Element> {
        let tag = self.word()?;
        // An element of up to four bytes has its length in the upper half of its type.
        let short_length = (tag >> 16) as usize;
        if short_length > 4 {
            return None;
        }
        let is_short = short_length > 0;
        let kind = tag & 0xffff;
        let length = if is_short { short_length } else { self.word()? as usize };
        let room = if is_short {
            4
        } else if kind == COMPRESSED {
            length
        } else {
            length.next_multiple_of(8)
        };
        let bytes = take(&mut self.rest, length)?;
        let padding = (room - length).min(self.rest.len());
        take(&mut self.rest, padding)?;
        Some(Element { kind, bytes, is_big_endian: self.is_big_endian })
    }

    fn array(&mut self, depth: usize) -> Option<Array> {
        let Element { kind, bytes, is_big_endian } = self.next()?;
        match kind {
            COMPRESSED if depth == 0 => {
                let mut unpacked = Vec::new();
                flate2::bufread::ZlibDecoder::new(&bytes[..]).read_to_end(&mut unpacked).ok()?;
                Self { rest: unpacked.into(), is_big_endian }.array(1)
            }
            MATRIX if bytes.is_empty() => {
                Some(Array { name: String::new(), sizes: vec![0, 0], contents: Contents::Text(Vec::new()) })
            }
            MATRIX if depth < MAX_DEPTH => Self { rest: bytes, is_big_endian }.matrix(depth),
            _ => None,
        }
    }

    /// The array that these elements make up: its flags, sizes, name and contents.
    fn matrix(&mut self, depth: usize) -> Option<Array> {
        let flags: u32 = *self.next()?.whole_numbers()?.first()?;
        let class = flags & 0xff;
        let sizes: Vec<usize> =
            if class == OPAQUE_CLASS { Vec::new() } else { self.next()?.whole_numbers()? };
        let name = name_in(&self.next()?.bytes);
        let count = sizes.iter().try_fold(1, |product: usize, &size| product.checked_mul(size))?;
        let mut values = || self.next().filter(|element| element.count() == count);
        let contents = match class {
            _ if NUMERIC_CLASSES.contains(&class) => Contents::Numbers {
                real: values()?,
                imaginary: if flags & COMPLEX_FLAG == 0 { None } else { Some(values()?) },
                is_single: class == SINGLE_CLASS,
                is_logical: flags & LOGICAL_FLAG != 0,
            },
            CHARACTER_CLASS => Contents::Text(self.next()?.text()?),
            CELL_CLASS => Contents::Cells(self.arrays(count, depth)?),
            STRUCTURE_CLASS => {
                let name_length: usize = *self.next()?.whole_numbers()?.first()?;
                let fields: Vec<String> =
                    self.next()?.bytes.chunks(name_length.max(1)).map(name_in).collect();
                let values = self.arrays(count.checked_mul(fields.len())?, depth)?;
                Contents::Structure { fields, values }
            }
            SPARSE_CLASS => Contents::Sparse,
            _ => Contents::Object,
        };
        Some(Array { name, sizes, contents })
    }

    fn arrays(&mut self, count: usize, depth: usize) -> Option<Vec<Array>> {
        (0..count).map(|_| self.array(depth + 1)).collect()
    }
}

/// The five whole numbers before each matrix of version 4, which simulators still write.
struct Matrix4 {
    is_big_endian: bool,
    /// The first number's decimal digits give the type of the values, and whether they are numbers, text or sparse.
    kind: u32,
    form: u32,
    sizes: [usize; 2],
    is_complex: bool,
    name_length: usize,
}

impl Matrix4 {
    const LENGTH: usize = 20;
    /// MATLAB's names have 1 to 63 characters, and a zero ends them.
    const NAME_LENGTHS: std::ops::RangeInclusive<u32> = 2..=64;

    fn at(bytes: &[u8]) -> Option<Self> {
        let words: &[[u8; 4]; 5] = bytes.as_chunks().0.first_chunk()?;
        let is_big_endian = u32::from_be_bytes(words[0]) / 100 == 10;
        let [code, rows, columns, imaginary, name_length] =
            words.map(if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes });
        let code = if is_big_endian { code - 1000 } else { code };
        let form = code % 10;
        if form > 2 || imaginary > 1 || !Self::NAME_LENGTHS.contains(&name_length) {
            return None;
        }
        Some(Self {
            is_big_endian,
            kind: *[DOUBLE, SINGLE, INT32, INT16, UINT16, UINT8].get(code as usize / 10)?,
            form,
            sizes: [rows as usize, columns as usize],
            is_complex: imaginary == 1,
            name_length: name_length as usize,
        })
    }

    fn take(rest: &mut Bytes) -> Option<Array> {
        let Self { is_big_endian, kind, form, sizes, is_complex, name_length } =
            Self::at(&take(rest, Self::LENGTH)?)?;
        let name = name_in(&take(rest, name_length)?);
        let length = sizes[0].checked_mul(sizes[1])?.checked_mul(Element::size(kind)?)?;
        let mut values = || Some(Element { kind, bytes: take(rest, length)?, is_big_endian });
        let real = values()?;
        let imaginary = if is_complex { Some(values()?) } else { None };
        let contents = match form {
            0 => Contents::Numbers { real, imaginary, is_single: kind == SINGLE, is_logical: false },
            1 => Contents::Text(real.text()?),
            _ => Contents::Sparse,
        };
        Some(Array { name, sizes: sizes.to_vec(), contents })
    }
}
