//! Expressions such as `sqrt(a*a + b*b)`: reading them, and writing them out again.

use std::fmt;

use crate::{Format, Job, Op};

const MAX_BYTES: usize = 1000;
const MAX_DEPTH: usize = 32;
const MAX_OPERATIONS: usize = 64;

/// Why a text is not an expression.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum ExpressionError {
    #[error("the expression is over the limit of {0} {1}")]
    OverLimit(usize, &'static str),
    #[error("the expression ends where {0} should come")]
    EndsEarly(&'static str),
    #[error("the expression has {0:?} where {1} should come")]
    Unexpected(String, &'static str),
    #[error("{0:?} is neither a name nor a decimal number")]
    BadWord(String),
    #[error("{0} cannot be a step: its result has another format")]
    NotAStep(Op),
    #[error(transparent)]
    Call(#[from] crate::Error),
}

type Result<T> = std::result::Result<T, ExpressionError>;

fn check_limit(count: usize, max: usize, unit: &'static str) -> Result<()> {
    if count <= max { Ok(()) } else { Err(ExpressionError::OverLimit(max, unit)) }
}

/// How terms that no parentheses group are added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// `((a + b) + c) + d`
    #[default]
    Forward,
    /// `a + (b + (c + d))`
    Backward,
    /// `(a + b) + (c + d)`
    Pairwise,
}

/// An expression tree, in which the order of every operation is fixed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    /// A name.
    Variable(String),
    /// A decimal number, as it is written.
    Constant(String),
    /// An operation on its operands.
    Apply(Op, Vec<Node>),
}

/// A summand, and whether it is subtracted.
type Summand = (bool, Node);

impl Node {
    /// Parses an expression, and groups the terms of its sums in `order`.
    pub fn parse(text: &str, order: Order) -> Result<Self> {
        check_limit(text.len(), MAX_BYTES, "bytes")?;
        let mut parser = Parser { rest: text, order, depth: 0 };
        let node = parser.sum()?;
        if !parser.rest.trim().is_empty() {
            return Err(parser.expected("one of + - * /"));
        }
        check_limit(node.operations(), MAX_OPERATIONS, "operations")?;
        Ok(node)
    }

    /// The number of operations in the expression.
    pub fn operations(&self) -> usize {
        match self {
            Self::Apply(_, operands) => 1 + operands.iter().map(Self::operations).sum::<usize>(),
            _ => 0,
        }
    }

    /// The expression's variables and constants, from left to right.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Apply(_, operands) => operands.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    /// The expression with commutative operands sorted, so that `a + b` and `b + a` become equal.
    pub fn canonical(&self) -> Self {
        let Self::Apply(op, operands) = self else { return self.clone() };
        let mut operands: Vec<_> = operands.iter().map(Self::canonical).collect();
        if matches!(op, Op::Add | Op::Mul) {
            operands.sort();
        }
        Self::Apply(*op, operands)
    }

    /// The symbol of the outermost operation, and its precedence.
    fn notation(&self) -> (&'static str, u8) {
        match self {
            Self::Apply(Op::Add, _) => (" + ", 1),
            Self::Apply(Op::Sub, _) => (" - ", 1),
            Self::Apply(Op::Mul, _) => ("*", 2),
            Self::Apply(Op::Div, _) => ("/", 2),
            Self::Apply(Op::Neg, _) => ("-", 3),
            _ => ("", 4),
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, binding) = self.notation();
        let bound = |node: &Self, least: u8| {
            if node.notation().1 < least { format!("({node})") } else { node.to_string() }
        };
        match self {
            Self::Variable(text) | Self::Constant(text) => f.write_str(text),
            Self::Apply(op, operands) => match &operands[..] {
                _ if sign.is_empty() => {
                    let operands: Vec<_> = operands.iter().map(Self::to_string).collect();
                    write!(f, "{op}({})", operands.join(", "))
                }
                [a, b] => write!(f, "{}{sign}{}", bound(a, binding), bound(b, binding + 1)),
                _ => write!(f, "{sign}{}", bound(&operands[0], binding)),
            },
        }
    }
}

fn added(terms: &[Summand], order: Order) -> Summand {
    let middle = match order {
        _ if terms.len() == 1 => return terms[0].clone(),
        Order::Forward => terms.len() - 1,
        Order::Backward => 1,
        Order::Pairwise => terms.len().next_power_of_two() / 2,
    };
    let (op, operands) = match (added(&terms[..middle], order), added(&terms[middle..], order)) {
        ((false, a), (false, b)) => (Op::Add, vec![a, b]),
        ((false, a), (true, b)) | ((true, b), (false, a)) => (Op::Sub, vec![a, b]),
        // Negating the sum instead would turn a directed rounding around.
        ((true, a), (true, b)) => (Op::Sub, vec![Node::Apply(Op::Neg, vec![a]), b]),
    };
    (false, Node::Apply(op, operands))
}

struct Parser<'t> {
    rest: &'t str,
    order: Order,
    depth: usize,
}

impl<'t> Parser<'t> {
    fn expected(&self, what: &'static str) -> ExpressionError {
        match self.rest.trim() {
            "" => ExpressionError::EndsEarly(what),
            rest => ExpressionError::Unexpected(rest.to_owned(), what),
        }
    }

    /// Takes the next character if it is one of `signs`.
    fn take(&mut self, signs: &str) -> Option<char> {
        let mut rest = self.rest.trim_start().chars();
        let sign = rest.next().filter(|&sign| signs.contains(sign))?;
        self.rest = rest.as_str();
        Some(sign)
    }

    fn sum(&mut self) -> Result<Node> {
        let mut terms = vec![(false, self.product()?)];
        while let Some(sign) = self.take("+-") {
            terms.push((sign == '-', self.product()?));
        }
        Ok(added(&terms, self.order).1)
    }

    fn product(&mut self) -> Result<Node> {
        let mut node = self.factor()?;
        while let Some(sign) = self.take("*/") {
            let op = if sign == '*' { Op::Mul } else { Op::Div };
            node = Node::Apply(op, vec![node, self.factor()?]);
        }
        Ok(node)
    }

    fn factor(&mut self) -> Result<Node> {
        check_limit(self.depth, MAX_DEPTH, "levels")?;
        self.depth += 1;
        let node = match self.take("-(") {
            Some('-') => Node::Apply(Op::Neg, vec![self.factor()?]),
            Some(_) => self.sum().and_then(|node| self.close(node))?,
            None => match self.word() {
                "" => return Err(self.expected("a name, a number or (")),
                number if number.parse::<f64>().is_ok() => Node::Constant(number.to_owned()),
                word if word.contains('.')
                    || word.starts_with(|first: char| first.is_numeric()) =>
                {
                    return Err(ExpressionError::BadWord(word.to_owned()));
                }
                name if self.take("(").is_some() => self.call(name.parse()?)?,
                name => Node::Variable(name.to_owned()),
            },
        };
        self.depth -= 1;
        Ok(node)
    }

    fn close(&mut self, node: Node) -> Result<Node> {
        self.take(")").map(|_| node).ok_or_else(|| self.expected(")"))
    }

    /// Takes a name, or a number together with the sign of its exponent.
    fn word(&mut self) -> &'t str {
        let text = self.rest.trim_start();
        let is_number = text.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        let belongs = |&(at, next): &(usize, char)| match next {
            '+' | '-' => is_number && text[..at].ends_with(['e', 'E']),
            _ => next.is_alphanumeric() || matches!(next, '_' | '.'),
        };
        let end = text.char_indices().find(|next| !belongs(next)).map_or(text.len(), |(at, _)| at);
        self.rest = &text[end..];
        &text[..end]
    }

    fn call(&mut self, op: Op) -> Result<Node> {
        let job = Job::new(Format::FP16, op, None).ok().filter(|job| job.to() == job.format());
        let job = job.ok_or(ExpressionError::NotAStep(op))?;
        let mut operands = vec![self.sum()?];
        while self.take(",").is_some() {
            operands.push(self.sum()?);
        }
        job.check_arity(operands.len())?;
        self.close(Node::Apply(op, operands))
    }
}
