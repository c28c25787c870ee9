//! The reader of vector files. Mutated headers and blocks get the right checksums again, so that
//! they reach the code behind those.

use std::fs;
use std::path::Path;

use allbits_float::{Answers, ResultModel, Rules, Values};
use allbits_vectors::{
    AnyFile, BlockEncoder, Content, Derivation, Error, Header, VectorFile, Writer,
};
use arbitrary::Unstructured;
use sha2::{Digest, Sha256};

use crate::draw;

/// Reading more of a valid file only takes time.
const MOST_CASES: u64 = 1 << 16;

/// `bytes` are a whole file, or a header's JSON and a line end and a block, or else a job's values.
pub fn check(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("set.abv");
    if bytes.starts_with(b"A") {
        fs::write(&path, bytes).unwrap();
        drop(read(&path));
    } else if bytes.starts_with(b"{") {
        let (json, block) = bytes.split_at(bytes.iter().take_while(|&&byte| byte != b'\n').count());
        fs::write(&path, sealed(json, block.get(1..).unwrap_or_default())).unwrap();
        drop(read(&path));
    } else {
        check_column(&mut Unstructured::new(bytes), &path);
    }
}

/// A file of one block, as `docs/vector-format.md` lays it out.
fn sealed(json: &[u8], block: &[u8]) -> Vec<u8> {
    let front = [b"ALLBITS\n\x01\0\0\0", &(json.len() as u32).to_le_bytes()[..], json].concat();
    let header_hash = Sha256::digest(&front);
    let checksum = Sha256::digest([&header_hash[..], &[0; 8], block].concat());
    let end = (front.len() + 32 + 8 + 32 + block.len()) as u64;
    [&front[..], &header_hash, &end.to_le_bytes(), &checksum, block].concat()
}

/// Compresses the bytes as a column of values, since mutations rarely survive zstd either.
fn check_column(bytes: &mut Unstructured, path: &Path) -> Option<()> {
    let (job, damage) = (draw::job(bytes)?, draw::any::<(u16, u8)>(bytes));
    let inputs = draw::row(bytes, job, 64)?;
    let mut column = bytes.bytes(bytes.len()).ok()?.to_vec();
    column.resize(column.len().max(inputs.count() as usize), 0);
    let frame = zstd::bulk::compress(&column, 1).unwrap();
    let derivation =
        Derivation { method: String::new(), mpfr_version: String::new(), mpfr_cases: 0 };
    let header = Header { inputs, content: Content::Values, derivation };
    write(path, &header, &[&(frame.len() as u32).to_le_bytes()[..], &frame].concat());
    read(path).ok()?;

    let mut file = fs::read(path).unwrap();
    let place = usize::from(damage.0) % file.len();
    file[place] ^= damage.1.max(1);
    fs::write(path, file).unwrap();
    assert!(read(path).is_err(), "a change to byte {place} went unnoticed");
    Some(())
}

fn write(path: &Path, header: &Header, block: &[u8]) {
    let mut writer = Writer::create(path, header).unwrap();
    writer.push(block).unwrap();
    writer.finish().unwrap();
}

/// Whatever the reader accepts can be rounded, and comes back the same when it is written again.
fn read(path: &Path) -> Result<(), Error> {
    let file = match AnyFile::open(path)? {
        AnyFile::Digests(file) => return file.read_all().map(drop),
        AnyFile::Values(file) => file,
    };
    let (inputs, job) = (file.inputs(), file.inputs().job());
    let [mut values, mut part, mut again] = [(); 3].map(|()| Values::new(job));
    file.read_block(0, &mut values)?;
    if inputs.count() > MOST_CASES {
        return Ok(());
    }
    let (rounder, mut answers) = (ResultModel::new(job, Rules::default()), Answers::new(job.to()));
    let mut encoder = BlockEncoder::new(inputs, values.len());
    inputs.for_each_batch(0..inputs.count(), |first, batch| {
        part.resize(0);
        part.extend_from(&values, first as usize..first as usize + batch.len());
        rounder.round(batch, &part, &mut answers);
        assert!((0..batch.len()).all(|index| answers.get(index).bits <= job.to().mask()), "{job}");
        encoder.push(batch, &part);
    });
    let copy = path.with_file_name("copy.abv");
    write(&copy, file.header(), &encoder.finish());
    VectorFile::open(copy).and_then(|copy| copy.read_block(0, &mut again)).unwrap();
    assert_eq!(values, again, "{job}");
    file.check_operands(0)
}
