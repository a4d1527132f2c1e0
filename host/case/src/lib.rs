//! Case files: located errors, overrides and expressions.
#![allow(unused_variables)]
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};
use std::{fmt, path::Path, str::FromStr};

#[derive(Debug)]
pub struct Source;
impl Source {
    pub fn read(path: &Path, overrides: &[String]) -> Result<Source, CaseError> {
        todo!()
    }
    pub fn from_text(name: &str, text: &str, overrides: &[String]) -> Result<Source, CaseError> {
        todo!()
    }
    pub fn has(&self, key: &str) -> bool {
        todo!()
    }
    pub fn folder(&self) -> &Path {
        todo!()
    }
    pub fn allow_only(&self, tables: &[&str]) -> Result<(), CaseError> {
        todo!()
    }
    pub fn required<T: DeserializeOwned>(&self, key: &str) -> Result<T, CaseError> {
        todo!()
    }
    pub fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, CaseError> {
        todo!()
    }
    pub fn locate(&self, invalid: Invalid) -> CaseError {
        todo!()
    }
}
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid;
impl Invalid {
    pub fn new(key: impl Into<String>, message: impl Into<String>) -> Self {
        todo!()
    }
    pub fn help(self, text: impl Into<String>) -> Self {
        todo!()
    }
}
#[derive(Debug)]
pub struct CaseError;
impl fmt::Display for CaseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        todo!()
    }
}
impl std::error::Error for CaseError {}
pub fn closest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    todo!()
}
#[derive(Clone, Debug, PartialEq)]
pub struct Expr;
pub struct Separated {
    pub products: Vec<(Expr, Expr)>,
    pub rest: Option<Expr>,
}
impl Expr {
    pub fn as_constant(&self) -> Option<f64> {
        todo!()
    }
    pub fn uses_time(&self) -> bool {
        todo!()
    }
    pub fn uses_axis(&self, axis: usize) -> bool {
        todo!()
    }
    pub fn eval(&self, at: [f64; 3], t: f64) -> f64 {
        todo!()
    }
    pub fn eval_many(&self, x: &[f64], y: &[f64], z: &[f64], t: f64, out: &mut [f64]) {
        todo!()
    }
    pub fn separate(&self) -> Separated {
        todo!()
    }
}
impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        todo!()
    }
}
impl FromStr for Expr {
    type Err = CaseError;
    fn from_str(text: &str) -> Result<Self, CaseError> {
        todo!()
    }
}
impl Serialize for Expr {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        todo!()
    }
}
impl<'de> Deserialize<'de> for Expr {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        todo!()
    }
}
