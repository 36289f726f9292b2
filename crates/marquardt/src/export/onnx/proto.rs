//! The fields of `onnx.proto` that are written, by their numbers there.

use prost::Message;

#[derive(Message)]
pub struct Model {
    #[prost(int64, tag = 1)]
    pub version: i64,
    #[prost(string, tag = 2)]
    pub producer: String,
    #[prost(message, optional, tag = 7)]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = 8)]
    pub operator_sets: Vec<OperatorSet>,
    #[prost(message, repeated, tag = 14)]
    pub metadata: Vec<Entry>,
}

#[derive(Message)]
pub struct OperatorSet {
    #[prost(string, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Message)]
pub struct Entry {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub value: String,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub nodes: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub constants: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = 12)]
    pub outputs: Vec<ValueInfo>,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = 1)]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub outputs: Vec<String>,
    #[prost(string, tag = 4)]
    pub operator: String,
    #[prost(message, repeated, tag = 5)]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub domain: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(float, optional, tag = 2)]
    pub one_float: Option<f32>,
    #[prost(int64, optional, tag = 3)]
    pub one_int: Option<i64>,
    #[prost(float, repeated, tag = 7)]
    pub floats: Vec<f32>,
    #[prost(string, repeated, tag = 9)]
    pub strings: Vec<String>,
    #[prost(int32, tag = 20)]
    pub kind: i32,
}

#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    pub sizes: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub element: i32,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(bytes, tag = 9)]
    pub bytes: Vec<u8>,
}

#[derive(Message)]
pub struct ValueInfo {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, optional, tag = 2)]
    pub kind: Option<Type>,
}

#[derive(Message)]
pub struct Type {
    #[prost(message, optional, tag = 1)]
    pub tensor: Option<TensorType>,
}

#[derive(Message)]
pub struct TensorType {
    #[prost(int32, tag = 1)]
    pub element: i32,
    #[prost(message, optional, tag = 2)]
    pub shape: Option<Shape>,
}

#[derive(Message)]
pub struct Shape {
    #[prost(message, repeated, tag = 1)]
    pub dimensions: Vec<Dimension>,
}

#[derive(Message)]
pub struct Dimension {
    #[prost(int64, optional, tag = 1)]
    pub value: Option<i64>,
    #[prost(string, optional, tag = 2)]
    pub parameter: Option<String>,
}

impl Attribute {
    pub fn float(name: &str, value: f32) -> Self {
        Self { name: name.to_owned(), one_float: Some(value), kind: 1, ..Self::default() }
    }

    /// As a list, since a node seldom has more.
    pub fn int(name: &str, value: i64) -> [Self; 1] {
        [Self { name: name.to_owned(), one_int: Some(value), kind: 2, ..Self::default() }]
    }

    pub fn floats(name: &str, floats: Vec<f32>) -> Self {
        Self { name: name.to_owned(), floats, kind: 6, ..Self::default() }
    }

    pub fn strings<'a>(name: &str, strings: impl Iterator<Item = &'a String>) -> Self {
        Self { name: name.to_owned(), strings: strings.cloned().collect(), kind: 8, ..Self::default() }
    }
}
