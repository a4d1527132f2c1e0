//! The keys of a sweep, and the combinations of their values.

use crate::Task;
use rheon_runtime::BadInput;
use serde::{Deserialize, Serialize};

const MOST_RUNS: usize = 100_000;
pub(super) const BATCH: &str = "runs";

/// `KEY=VALUE,VALUE,...`, each value as for `--set`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// A dotted path into the case.
    pub key: String,
    /// As they were typed; at least one.
    pub values: Vec<String>,
}

impl std::str::FromStr for Parameter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, list) = text.split_once('=').ok_or("write it as KEY=VALUE,VALUE,...")?;
        let (mut depth, mut quote, mut is_escaped) = (0i32, None, false);
        let separates = |letter: char| {
            let was_escaped = std::mem::take(&mut is_escaped);
            match (quote, letter) {
                _ if was_escaped => {}
                (Some('"'), '\\') => is_escaped = true,
                (Some(open), _) => quote = quote.filter(|_| letter != open),
                (None, '"' | '\'') => quote = Some(letter),
                (None, '(' | '[' | '{') => depth += 1,
                (None, ')' | ']' | '}') => depth -= 1,
                (None, _) => return letter == ',' && depth == 0,
            }
            false
        };
        let values: Vec<_> = list.split(separates).map(|value| value.trim().to_owned()).collect();
        match values.iter().any(String::is_empty) {
            _ if depth != 0 || quote.is_some() => Err("a bracket or a quote is not closed"),
            true => Err("a value is empty"),
            false => Ok(Self { key: key.trim().into(), values }),
        }
    }
}

/// Runs count from 0, and the last key varies fastest.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sweep(pub(super) Vec<Parameter>);

impl Sweep {
    /// Refuses a key that comes twice, and too many runs.
    pub fn new(parameters: Vec<Parameter>) -> Result<Self, BadInput> {
        let mut keys = std::collections::HashSet::new();
        if let Some(twice) = parameters.iter().find(|parameter| !keys.insert(&parameter.key)) {
            return Err(BadInput(format!("--sweep has {} twice; list all its values in one", twice.key)));
        }
        let sweep = Self(parameters);
        let too_many = || BadInput(format!("a sweep can have at most {MOST_RUNS} runs"));
        (sweep.runs() <= MOST_RUNS).then_some(sweep).ok_or_else(too_many)
    }

    /// How many there are: every combination of the values.
    pub fn runs(&self) -> usize {
        self.0.iter().fold(1, |runs, parameter| runs.saturating_mul(parameter.values.len()))
    }

    /// Each key, with its value in a run.
    pub(super) fn values(&self, run: usize) -> impl Iterator<Item = (&str, &str)> {
        let mut period = self.runs();
        self.0.iter().map(move |Parameter { key, values }| {
            period /= values.len();
            (&**key, &*values[run / period % values.len()])
        })
    }

    /// As for `--set`.
    pub fn overrides(&self, run: usize) -> impl Iterator<Item = String> {
        self.values(run).map(|(key, value)| format!("{key}={value}"))
    }

    /// Of its task and its folder.
    pub(super) fn name(&self, run: usize) -> String {
        format!("run-{run:0digits$}", digits = (self.runs() - 1).to_string().len())
    }

    /// One for each run, none of which needs another.
    pub fn tasks(&self) -> Vec<Task> {
        let task = |run| Task { name: self.name(run), batch: BATCH.into(), input: run.into(), ..Task::default() };
        (0..self.runs()).map(task).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_commas_part_values() {
        let values = |text: &str| text.parse::<Parameter>().map(|parameter| parameter.values);
        assert_eq!(values(r#"k=1, if(x<1,2,3),[1,2],{a=1,b=2},"a\",(",'\'"#).unwrap().len(), 6);
        assert!(["k", "k=", "k=1,,2", "k=[1,2", "k='a"].into_iter().all(|text| values(text).is_err()));
        let sweep = Sweep::new(vec!["a=1,2".parse().unwrap(), "b=x,y,z".parse().unwrap()]).unwrap();
        assert_eq!(Vec::from_iter(sweep.overrides(4)), ["a=2", "b=y"]);
    }
}
