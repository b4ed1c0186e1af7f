use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use subword_core::frame;
use subword_core::layout::{self, Layout, Padding, Truncation};

use crate::errors::to_python;

/// `subword.model_inputs.Shape`
#[derive(FromPyObject)]
struct Shape(
    bool,
    bool,
    Option<(String, usize)>,
    bool,
    Option<usize>,
    Option<usize>,
    usize,
    bool,
    Option<u32>,
);

impl From<Shape> for layout::Options {
    fn from(shape: Shape) -> Self {
        let Shape(
            paired,
            add_special_tokens,
            truncation,
            truncate_left,
            stride,
            pad_to,
            pad_multiple,
            pad_left,
            pad_id,
        ) = shape;
        let truncation = truncation.map(|(name, longest)| match &*name {
            "only_first" => (Truncation::OnlyFirst, longest),
            "only_second" => (Truncation::OnlySecond, longest),
            _ => (Truncation::LongestFirst, longest),
        });
        let padding =
            pad_to.map(|width| if width == 0 { Padding::Longest } else { Padding::To(width) });
        Self {
            paired,
            add_special_tokens,
            truncation,
            truncate_left,
            stride,
            padding,
            pad_multiple,
            pad_left,
            pad_id,
        }
    }
}

#[pyclass(frozen, module = "subword._core")]
pub struct Frame(pub frame::Frame);

#[pymethods]
impl Frame {
    #[new]
    fn new(before: Vec<u32>, after: Vec<u32>) -> Self {
        Self(frame::Frame::around(&before, &after))
    }

    #[getter]
    fn uses_type_ids(&self) -> bool {
        self.0.uses_type_ids()
    }

    fn lay_out<'py>(
        &self,
        ids: PyReadonlyArray1<'py, u32>,
        bounds: PyReadonlyArray1<i64>,
        shape: Shape,
    ) -> PyResult<[Bound<'py, PyArray1<i64>>; 6]> {
        let Layout { input_ids, type_ids, attention, sources, bounds, samples } =
            layout::lay_out(ids.as_slice()?, bounds.as_slice()?, &self.0, &shape.into())
                .map_err(to_python)?;
        Ok([input_ids, type_ids, attention, sources, bounds, samples]
            .map(|column| column.into_pyarray(ids.py())))
    }
}
