//! What is written comes back.

use allbits_float::{
    Batch, Exact, Format, InputKind, Inputs, Job, Op, Selection, Source, Span, Value, ValueCodec,
    Values, digest,
};
use allbits_vectors::{Table, VectorFile};

use crate::write_values;

fn read_whole(file: &VectorFile) -> Values {
    let job = file.inputs().job();
    let (mut whole, mut part) = (Values::new(job), Values::new(job));
    for block in 0..file.block_count() {
        file.read_block(block, &mut part).unwrap();
        file.check_operands(block).unwrap();
        whole.extend_from(&part, 0..part.len());
    }
    whole
}

/// Jumps of every size, between values of every kind.
fn scattered(to: Format, index: u64) -> i128 {
    let codec = ValueCodec::new(to);
    let random = digest::hash(index, 7);
    codec.encode(match (to, random % 16) {
        (Format::Boolean | Format::Class, _) => {
            Value::Predicate { bits: (random >> 8 & to.mask()) as u32, invalid: random & 1 == 1 }
        }
        (_, 0) => Value::Invalid,
        (_, 1) => Value::Pole { negative: true },
        (_, 2) => Value::Zero { negative: false },
        (_, 3..8) => Value::Finite {
            negative: false,
            significand: u128::from(random >> 56) + (1 << 20),
            scale: -20,
        },
        _ => Value::Finite {
            negative: random & 16 != 0,
            significand: random.into(),
            scale: (random >> 8) as i32 % 200 - 64,
        },
    })
}

#[test]
fn any_values_of_any_width_come_back() {
    let folder = tempfile::tempdir().unwrap();
    let conversions = [
        Format::E2M1FN,
        Format::E8M0,
        Format::FP16,
        Format::EF32,
        Format::ieee(8, 18),
        Format::FP32,
        Format::FP64,
        Format::I16,
        Format::I32,
        Format::U64,
    ];
    let jobs = conversions
        .map(|to| (Op::Convert, Some(to)))
        .into_iter()
        .chain([(Op::Isnan, None), (Op::Classify, None)]);
    for (op, to) in jobs {
        let job = Job::new(Format::BF16, op, to).unwrap();
        for high in [0, 1, 63, 64, 65, 2048, 5000] {
            let inputs = Inputs::new(
                job,
                Selection {
                    kind: None,
                    spans: [Some(Span { low: 0, high, gap: None }), None, None],
                },
            )
            .unwrap();
            let path = folder.path().join("set.abv");
            write_values(&path, &inputs, |first, batch, values| {
                values.resize(batch.len());
                (0..batch.len())
                    .for_each(|index| values.set(index, scattered(job.to(), first + index as u64)));
            });
            let read = read_whole(&VectorFile::open(&path).unwrap());
            assert_eq!(read.len() as u64, high + 1);
            assert!(
                (0..=high).all(|index| read.get(index as usize) == scattered(job.to(), index)),
                "{job}, {high}"
            );
        }
    }
}

#[test]
fn edge_sets_of_several_blocks_come_back_with_their_operands() {
    let folder = tempfile::tempdir().unwrap();
    for job in [
        Job::new(Format::FP16, Op::Fma, None),
        Job::new(Format::FP64, Op::Convert, Some(Format::E5M2)),
    ] {
        let job = job.unwrap();
        let path = folder.path().join("set.abv");
        let inputs = Inputs::new(job, InputKind::EDGES).unwrap();
        let exact = Exact::new(job).unwrap();
        let mut written = Values::new(job);
        write_values(&path, &inputs, |_, batch, values| {
            exact.evaluate(batch, values);
            written.extend_from(values, 0..values.len());
        });
        let file = VectorFile::open(&path).unwrap();
        assert_eq!(file.inputs().selection(), inputs.selection());
        assert!(read_whole(&file) == written, "{job}");
        assert!(Table::load(&file).is_err(), "edges are no table");
    }
}

#[test]
fn a_table_answers_any_operands() {
    let folder = tempfile::tempdir().unwrap();
    for job in [
        Job::new(Format::E4M3FN, Op::Div, None).unwrap(),
        Job::new(Format::BF16, Op::Sqrt, None).unwrap(),
    ] {
        let inputs = Inputs::new(job, InputKind::All).unwrap();
        let exact = Exact::new(job).unwrap();
        let path = folder.path().join("set.abv");
        write_values(&path, &inputs, |_, batch, values| exact.evaluate(batch, values));
        let table = Table::load(&VectorFile::open(&path).unwrap()).unwrap();
        let agree = |batch: &Batch| {
            let (mut looked_up, mut computed) = (Values::new(job), Values::new(job));
            table.evaluate(batch, &mut looked_up);
            exact.evaluate(batch, &mut computed);
            assert_eq!(looked_up, computed, "{job}");
        };
        inputs.for_each_batch(77..inputs.count(), |_, batch| agree(batch));
        let mut shuffled = Batch::new(job);
        (0..500).for_each(|draw| {
            shuffled.push_from(&inputs.case(digest::hash(draw, 1) % inputs.count()), 0)
        });
        agree(&shuffled);
    }
}
