"""Builds ONNX graphs from Python expressions. Numbers and lists become int64, float32 or bool constants."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from deixis.core.errors import ExportError

OPSET = 20  # the first version that has Gelu
_CONTRIB_DOMAIN = "com.microsoft"
# A larger constant is stored in the main graph: onnxruntime copies a subgraph's constants several times on load.
_MAX_SUBGRAPH_CONSTANT_BYTES = 2048


class Value:
    """A symbolic tensor. Its operators and methods append nodes to the graph or subgraph that is being built."""

    def __init__(self, op: Builder, name: str) -> None:
        self.op, self.name = op, name

    def __add__(self, other: Any) -> Value:
        return self.op.Add(self, other)

    def __sub__(self, other: Any) -> Value:
        return self.op.Sub(self, other)

    def __mul__(self, other: Any) -> Value:
        return self.op.Mul(self, other)

    def __floordiv__(self, other: Any) -> Value:
        return self.op.Div(self, other)

    def __mod__(self, other: Any) -> Value:
        return self.op.Mod(self, other)

    def __lt__(self, other: Any) -> Value:
        return self.op.Less(self, other)

    def __gt__(self, other: Any) -> Value:
        return self.op.Greater(self, other)

    def __le__(self, other: Any) -> Value:
        return self.op.LessOrEqual(self, other)

    def __ge__(self, other: Any) -> Value:
        return self.op.GreaterOrEqual(self, other)

    def __and__(self, other: Any) -> Value:
        return self.op.And(self, other)

    def __or__(self, other: Any) -> Value:
        return self.op.Or(self, other)

    def __invert__(self) -> Value:
        return self.op.Not(self)

    def __getitem__(self, index: Any) -> Value:
        """Slice or gather along the first axis. A slice's bounds are integers, or values of shape [1]."""
        if not isinstance(index, slice):
            return self.op.Gather(self, index)
        start, stop = index.start or 0, np.iinfo(np.int64).max if index.stop is None else index.stop
        return self.op.Slice(self, *(bound if isinstance(bound, Value) else [bound] for bound in (start, stop)))

    def equals(self, other: Any) -> Value:
        """Compare elementwise, with broadcasting. `==` is not overloaded."""
        return self.op.Equal(self, other)

    def cast(self, dtype: type) -> Value:
        """Cast to the numpy scalar type `dtype`."""
        return self.op.Cast(self, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def to_column(self) -> Value:
        """Reshape to [elements, 1], which broadcasts against a vector to give a matrix."""
        return self.op.Reshape(self, [-1, 1])

    def flatten(self) -> Value:
        """Reshape to a vector, in row-major order."""
        return self.op.Reshape(self, [-1])

    def split(self, sizes: Sequence[int]) -> list[Value]:
        """Split the last axis into parts of `sizes`."""
        return self.op.add_node("Split", [self, sizes], len(sizes), axis=-1)

    def get_length(self) -> Value:
        """Return the size of the first axis, with shape [1]."""
        return self.op.Shape(self, end=1)

    def get_indices(self) -> Value:
        """Return 0, 1, 2, ..., with one index for each element of this vector."""
        return self.op.Range(0, self.op.Size(self), 1)

    def find_nonzero(self) -> Value:
        """Return the ascending indices of this vector's nonzero elements."""
        return self.op.NonZero(self).flatten()

    def apply_mask(self, mask: Value) -> Value:
        """Return the elements, in row-major order, at which the boolean vector `mask` is true."""
        return self.op.Compress(self, mask)


class _Scope(NamedTuple):
    graph: onnx.GraphProto
    constants: dict[Any, Value]  # the graph's initializers, by dtype, shape and content


class Builder:
    """One model under construction. `op.Name(*inputs, **attributes)` adds a standard node and returns its output.

    Values are numbered as they are created, so the order of the calls determines the serialized bytes.
    """

    def __init__(self) -> None:
        self.graph = onnx.GraphProto(name="deixis")
        self.opsets = {"": OPSET}
        self._value_ids = itertools.count()
        self._scopes = [_Scope(self.graph, {})]  # the main graph, then each subgraph that is being built

    def __getattr__(self, op_type: str) -> Callable[..., Value]:
        if not op_type[0].isupper():
            raise AttributeError(f"Builder has no attribute {op_type!r}; ONNX operator names are capitalized")
        return lambda *inputs, **attributes: self.add_node(op_type, inputs, 1, **attributes)[0]

    def add_node(self, op_type: str, inputs: Sequence[Any], output_count: int, **attributes: Any) -> list[Value]:
        """Add a node to the current graph and return its outputs. None in `inputs` omits an optional input."""
        outputs = [self._create_value() for _ in range(output_count)]
        input_names = ["" if operand is None else self.add_constant(operand).name for operand in inputs]
        output_names = [output.name for output in outputs]
        self._scopes[-1].graph.node.append(helper.make_node(op_type, input_names, output_names, **attributes))
        return outputs

    def add_contrib_node(
        self, op_type: str, inputs: Sequence[Any], output_count: int, **attributes: Any
    ) -> list[Value]:
        """Add an operator of onnxruntime's own domain. The arguments are those of `add_node`."""
        self.opsets[_CONTRIB_DOMAIN] = 1
        return self.add_node(op_type, inputs, output_count, domain=_CONTRIB_DOMAIN, **attributes)

    def add_constant(self, data: Any) -> Value:
        """Store `data` as a deduplicated initializer, with float64 narrowed to float32. A `Value` passes through."""
        if isinstance(data, Value):
            return data
        array = np.asarray(data)
        return self._add_initializer(array.astype(np.float32) if array.dtype == np.float64 else array)

    def concatenate(self, *parts: Any, axis: int = 0) -> Value:
        """Concatenate values and constants along `axis`."""
        return self.Concat(*parts, axis=axis)

    def add_input(self, name: str, dtype: type, shape: Sequence[int | str], default: Any = None) -> Value:
        """Declare an input of the main graph, which is optional if it has a `default`."""
        self.graph.input.append(_make_value_info(name, dtype, shape))
        if default is not None:
            self.graph.initializer.append(numpy_helper.from_array(np.asarray(default, dtype), name))
        return Value(self, name)

    def add_output(self, name: str, value: Value, dtype: type, shape: Sequence[int | str]) -> None:
        """Declare `value` as the next output of the main graph. A string in `shape` names a dynamic axis."""
        self.graph.node.append(helper.make_node("Identity", [value.name], [name]))
        self.graph.output.append(_make_value_info(name, dtype, shape))

    def add_if(
        self, condition: Value, build_then: Callable[[], Sequence[Any]], build_else: Callable[[], Sequence[Any]]
    ) -> list[Value]:
        """Add an `If` node. Each callback builds one branch and returns its outputs, which must match in type."""
        then_graph, else_graph = self._build_subgraph(build_then, 0), self._build_subgraph(build_else, 0)
        return self.add_node("If", [condition], len(then_graph.output), then_branch=then_graph, else_branch=else_graph)

    def add_loop(
        self,
        max_iterations: Any,
        initial_state: Sequence[Any],
        build_body: Callable[..., Sequence[Any]],
        should_run: Any = True,
    ) -> list[Value]:
        """Add a `Loop` node, and return its final state followed by its scan outputs.

        `build_body(iteration, *state)` returns whether to continue, the next state, and then any scan outputs, which
        are stacked across iterations. `max_iterations` may be None. No iteration runs if `should_run` is false.
        """
        body = self._build_subgraph(lambda iteration, _, *state: build_body(iteration, *state), 2 + len(initial_state))
        iteration_input, condition_input, *_ = body.input
        iteration_input.CopyFrom(_make_value_info(iteration_input.name, np.int64, []))
        condition_input.CopyFrom(_make_value_info(condition_input.name, np.bool_, []))
        return self.add_node("Loop", [max_iterations, should_run, *initial_state], len(body.output) - 1, body=body)

    def inline_model(self, model: onnx.ModelProto, inputs: Mapping[str, Value]) -> dict[str, Value]:
        """Copy the graph of `model` into the current graph, bind its inputs by name, and return its outputs by name."""
        for opset in model.opset_import:
            if (expected_version := self.opsets.setdefault(opset.domain, opset.version)) != opset.version:
                raise ExportError(
                    f"the bundle's graphs must use operator set {expected_version}; got {opset.version}. "
                    "Export the bundle again from its checkpoint"
                )
        new_names = {"": "", **{info.name: inputs[info.name].name for info in model.graph.input}}

        def rename_value(name: str) -> str:
            if name not in new_names:
                new_names[name] = self._create_value().name
            return new_names[name]

        for tensor in model.graph.initializer:
            new_names[tensor.name] = self._add_initializer(numpy_helper.to_array(tensor)).name
        for node in model.graph.node:
            input_names, output_names = list(map(rename_value, node.input)), list(map(rename_value, node.output))
            node_copy = helper.make_node(node.op_type, input_names, output_names, domain=node.domain or None)
            node_copy.attribute.extend(node.attribute)
            self._scopes[-1].graph.node.append(node_copy)
        return {info.name: Value(self, new_names[info.name]) for info in model.graph.output}

    def to_model(self) -> onnx.ModelProto:
        """Return a model of the main graph, which imports the operator sets of all inlined models."""
        opsets = [helper.make_opsetid(domain, version) for domain, version in self.opsets.items()]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=10, producer_name="deixis")

    def _create_value(self) -> Value:
        return Value(self, f"v{next(self._value_ids)}")

    def _add_initializer(self, array: NDArray[Any]) -> Value:
        scope = self._scopes[0 if array.nbytes > _MAX_SUBGRAPH_CONSTANT_BYTES else -1]
        key = (array.dtype, array.shape, array.tobytes())
        if key not in scope.constants:
            scope.constants[key] = self._create_value()
            scope.graph.initializer.append(numpy_helper.from_array(array, scope.constants[key].name))
        return scope.constants[key]

    def _build_subgraph(self, build_body: Callable[..., Sequence[Any]], input_count: int) -> onnx.GraphProto:
        inputs = [self._create_value() for _ in range(input_count)]
        graph = onnx.GraphProto(name=self._create_value().name, input=[{"name": value.name} for value in inputs])
        self._scopes.append(_Scope(graph, {}))
        outputs = [self.add_constant(output) for output in build_body(*inputs)]
        # Each subgraph output must be a distinct output of one of the subgraph's own nodes.
        available_names = {name for node in graph.node for name in node.output}
        for output in outputs:
            graph.output.add(name=output.name if output.name in available_names else self.Identity(output).name)
            available_names.discard(output.name)
        self._scopes.pop()
        return graph


def walk_graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """Yield `graph` and its subgraphs at every depth, in preorder."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from walk_graphs(attribute.g)


def _make_value_info(name: str, dtype: type, shape: Sequence[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
