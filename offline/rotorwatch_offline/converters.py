"""Teaches skl2onnx the classifiers. The graphs mirror `rotorwatch.adaptation.inference`."""

from typing import Any

from onnx import numpy_helper
from skl2onnx import update_registered_converter
from skl2onnx.common.data_types import FloatTensorType

from rotorwatch_offline.estimators import CLASSIFIERS


def register_converters() -> None:
    """Let skl2onnx convert the classifiers, alone or at the end of a pipeline."""
    for kind in CLASSIFIERS:
        update_registered_converter(
            kind, f"Rotorwatch{kind.__name__}", _shape_outputs, _convert, parser=_declare_outputs
        )


def _declare_outputs(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> Any:
    operator = scope.declare_local_operator(f"Rotorwatch{type(model).__name__}", model)
    operator.inputs = inputs
    # A is not on the way to the probabilities, and a runtime drops a tensor that feeds nothing.
    names = ["probabilities", "source_embedding"] if "A" in model.tensors_ else ["probabilities"]
    for name in names:
        operator.outputs.append(scope.declare_local_variable(name, FloatTensorType()))
    return operator.outputs


def _shape_outputs(operator: Any) -> None:
    model = operator.raw_operator
    operator.outputs[0].type = FloatTensorType([None, len(model.classes_)])
    if "A" in model.tensors_:
        voters, _, dimensions = model.tensors_["A"].shape
        operator.outputs[1].type = FloatTensorType([voters, None, dimensions])


def _convert(scope: Any, operator: Any, container: Any) -> None:
    tensors = operator.raw_operator.tensors_
    names = {name: scope.get_unique_variable_name(name) for name in tensors}
    # Not `add_initializer`: it merges equal tensors, which could then not be overridden apart.
    container.initializers.extend(numpy_helper.from_array(tensors[n], names[n]) for n in tensors)

    def node(kind: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        output = output or scope.get_unique_variable_name(kind.lower())
        name = scope.get_unique_operator_name(kind)
        container.add_node(kind, list(inputs), [output], name=name, **attributes)
        return output

    probabilities = operator.outputs[0].full_name
    centred = node("Sub", operator.inputs[0].full_name, names["feature_mean"])
    rows = node("Div", centred, names["feature_scale"])
    if "A" in names:
        node("MatMul", rows, names["A"], output=operator.outputs[1].full_name)
    for factor in ("P", "Q", "B", "weights"):
        if factor in names:
            rows = node("MatMul", rows, names[factor])
    logits = node("Add", rows, names["bias"])
    if "votes" not in names:
        node("Softmax", logits, axis=-1, output=probabilities)
        return
    ballots = node("Mul", node("Softmax", logits, axis=-1), names["votes"])
    voter_axis = node("Constant", value_ints=[0])
    node("ReduceSum", ballots, voter_axis, keepdims=0, output=probabilities)
