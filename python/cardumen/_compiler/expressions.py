"""The values of expressions."""

from __future__ import annotations

import ast
import functools
import operator
import string
from collections.abc import Callable

import numpy as np

from cardumen._compiler import objects
from cardumen._compiler.arithmetic import both, either, opposite
from cardumen._compiler.arrays import Array
from cardumen._compiler.frames import Closure, Frame
from cardumen._compiler.lists import List
from cardumen._compiler.loops import for_each
from cardumen._compiler.paths import branch, truth
from cardumen._compiler.records import sound
from cardumen._compiler.scalars import BOOL, KINDS, NUMBERS, Scalar, kind_of
from cardumen._compiler.sequences import Produced, counted
from cardumen._compiler.source import FunctionNode
from cardumen._compiler.tape import RULES, NotFixedError, Rule, Symbolic, UntraceableError, Value

#: By the stem of their special methods.
OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"},
    **{ast.LShift: "lshift", ast.RShift: "rshift", ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"},
}
_FUNCTIONS = {stem: getattr(operator, f"__{stem}__") for stem in OPERATORS.values()}

#: Functions that only run through a list, which a comprehension then need not build.
_CONSUMERS = (sum, min, max, any, all)


def operate(stem: str, *operands: Value) -> Value:
    function, first, last = _FUNCTIONS[stem], operands[0], operands[-1]
    if type(first) in NUMBERS and type(last) in NUMBERS:
        if stem == "add" and Scalar in (type(first), type(last)) and kind_of(first) == kind_of(last) == BOOL:
            raise UntraceableError("Python and NumPy differ on the sum of two truths; put int() around one")
        return function(*operands)
    if not isinstance(sound(first), Symbolic | List) and not objects.is_data(first):
        return RULES["call"](getattr(first, f"__{stem}__"), operands[1:], {})
    if not isinstance(sound(last), Symbolic | List) and not objects.is_data(last):
        return RULES["call"](getattr(last, f"__r{stem}__"), (first,), {})
    if any(
        type(operand) in (Array, np.ndarray) or objects.package_of(type(operand)) == "pandas" for operand in operands
    ):
        try:
            return objects.adopted(function(*map(objects.fixed, operands)))
        except NotFixedError:
            pass
    # A NumPy number or a pandas column would take a symbolic operand apart.
    if len(operands) == 2 and not isinstance(first, Symbolic | List | list | tuple | str):
        if isinstance(first, np.generic):
            first = first.item()
        elif type(first) not in KINDS and isinstance(last, Symbolic | List):
            first = RULES[np.asarray](first)
    result = function(first, *operands[1:])
    return List(result) if type(result) is list else result


def _compare(sign: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(sign, ast.Is | ast.IsNot):
        if any(isinstance(sound(side), Scalar) for side in (left, right)) and any(
            type(side) is bool for side in (left, right)
        ):
            raise UntraceableError("`is` does not compile for a truth that depends on the variables; test it directly")
        return (left is right) == isinstance(sign, ast.Is)
    if isinstance(sign, ast.In | ast.NotIn):
        if isinstance(right, dict | str) or (
            isinstance(right, set | frozenset | range) and not isinstance(left, Symbolic)
        ):
            found = left in right
        else:
            found = functools.reduce(either, (truth(_compare(ast.Eq(), left, each)) for each in counted(right)), False)
        return found if isinstance(sign, ast.In) else opposite(found)
    if isinstance(sign, ast.Eq | ast.NotEq) and any(side is None or type(side) is str for side in (left, right)):
        return (type(left) is type(right) and left == right) == isinstance(sign, ast.Eq)
    return operate(OPERATORS[type(sign)], left, right)


def evaluate(node: ast.expr, frame: Frame) -> Value:
    evaluator = _EVALUATORS.get(type(node))
    if evaluator is None:
        raise UntraceableError(f"this kind of expression ({type(node).__name__}) does not compile")
    return evaluator(node, frame)


def assign(target: ast.expr, value: Value, frame: Frame) -> None:
    if type(target) is ast.Name:
        frame.assign(target.id, value)
    elif type(target) is ast.Subscript:
        objects.set_item(evaluate(target.value, frame), evaluate(target.slice, frame), value)
    elif type(target) is ast.Attribute:
        objects.set_attribute(evaluate(target.value, frame), target.attr, value)
    else:
        assert isinstance(target, ast.Tuple | ast.List)
        items = list(counted(value))
        for number, part in enumerate(target.elts):
            if isinstance(part, ast.Starred):
                after = len(items) - (len(target.elts) - number - 1)
                items[number:after] = [List(items[number:after])]
        for part, item in zip(target.elts, items, strict=True):
            assign(part.value if isinstance(part, ast.Starred) else part, item, frame)


def closure_of(node: FunctionNode, frame: Frame) -> Closure:
    keywords = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    return Closure(
        node,
        frame.surroundings,
        frame.capture(),
        _items(node.args.defaults, frame),
        {parameter.arg: evaluate(default, frame) for parameter, default in keywords if default is not None},
    )


def _items(nodes: list[ast.expr], frame: Frame) -> tuple[Value, ...]:
    items: list[Value] = []
    for node in nodes:
        if type(node) is ast.Starred:
            items.extend(counted(evaluate(node.value, frame)))
        else:
            items.append(evaluate(node, frame))
    return tuple(items)


def _call(node: ast.Call, frame: Frame) -> Value:
    function = evaluate(node.func, frame)
    if function is super and not node.args:
        return super(frame.look_up("__class__"), frame.look_up(frame.node.args.args[0].arg))
    only = node.args[0] if len(node.args) == 1 else None
    if isinstance(only, ast.ListComp | ast.GeneratorExp) and any(function is each for each in _CONSUMERS):
        args: tuple[Value, ...] = (_produced(only, frame),)
    else:
        args = _items(node.args, frame)
    options: dict[str, Value] = {}
    for keyword in node.keywords:
        value = evaluate(keyword.value, frame)
        options |= {keyword.arg: value} if keyword.arg else value
    return RULES["call"](function, args, options)


def _produced(node: ast.ListComp | ast.GeneratorExp | ast.DictComp, frame: Frame) -> Produced:
    first = evaluate(node.generators[0].iter, frame)

    def run(take: Callable[[Value], None], level: int, outer: Frame) -> None:
        if level == len(node.generators):
            is_pair = isinstance(node, ast.DictComp)
            return take(_items([node.key, node.value], outer) if is_pair else evaluate(node.elt, outer))  # type: ignore[union-attr]
        clause = node.generators[level]

        def turn(item: Value) -> None:
            inner = Frame(frame.node, frame.surroundings, outer, {})
            assign(clause.target, item, inner)
            branch(
                truth(_junction(clause.ifs, inner, True)) if clause.ifs else True, lambda: run(take, level + 1, inner)
            )
            inner.is_finished = not inner.is_captured

        return for_each(evaluate(clause.iter, outer) if level else first, turn)

    return Produced(lambda take: run(take, 0, frame))


def _junction(nodes: list[ast.expr], frame: Frame, is_and: bool) -> Value:
    first = evaluate(nodes[0], frame)
    if len(nodes) == 1:
        return first
    holds = truth(first)
    return branch(holds if is_and else opposite(holds), lambda: _junction(nodes[1:], frame, is_and), lambda: first)


def _comparison(node: ast.Compare, frame: Frame) -> Value:
    def rest(left: Value, link: int) -> Value:
        right = evaluate(node.comparators[link], frame)
        holds = _compare(node.ops[link], left, right)
        if link + 1 == len(node.ops):
            return holds
        return both(truth(holds), branch(truth(holds), lambda: truth(rest(right, link + 1)), lambda: False))

    return rest(evaluate(node.left, frame), 0)


def _unary(node: ast.UnaryOp, frame: Frame) -> Value:
    operand = evaluate(node.operand, frame)
    return opposite(truth(operand)) if type(node.op) is ast.Not else operate(OPERATORS[type(node.op)], operand)


def _named(node: ast.NamedExpr, frame: Frame) -> Value:
    if frame.parent is not None and frame.parent.node is frame.node:
        raise UntraceableError(":= does not compile inside a comprehension")
    frame.assign(node.target.id, value := evaluate(node.value, frame))
    return value


def _dictionary(node: ast.Dict, frame: Frame) -> Value:
    pairs: list[tuple[Value, Value]] = []
    for key, value in zip(node.keys, node.values, strict=True):
        pairs.extend(
            evaluate(value, frame).items() if key is None else [(evaluate(key, frame), evaluate(value, frame))]
        )
    return objects.own_dictionary(pairs)


def _text(node: ast.FormattedValue, frame: Frame) -> str:
    value = objects.fixed(evaluate(node.value, frame))
    value = value if node.conversion < 0 else string.Formatter().convert_field(value, chr(node.conversion))
    return format(value, evaluate(node.format_spec, frame) if node.format_spec else "")


def _slice(node: ast.Slice, frame: Frame) -> slice:
    ends = [end and evaluate(end, frame) for end in (node.lower, node.upper, node.step)]
    return slice(*(int(end) if isinstance(end, np.integer) else end for end in ends))


_EVALUATORS: dict[type, Rule] = {
    ast.Constant: lambda node, _: node.value,
    ast.Name: lambda node, frame: frame.look_up(node.id),
    ast.Attribute: lambda node, frame: objects.attribute(evaluate(node.value, frame), node.attr),
    ast.Subscript: lambda node, frame: objects.item(evaluate(node.value, frame), evaluate(node.slice, frame)),
    ast.BinOp: lambda node, frame: operate(
        OPERATORS[type(node.op)], evaluate(node.left, frame), evaluate(node.right, frame)
    ),
    ast.BoolOp: lambda node, frame: _junction(node.values, frame, type(node.op) is ast.And),
    ast.IfExp: lambda node, frame: branch(
        truth(evaluate(node.test, frame)), lambda: evaluate(node.body, frame), lambda: evaluate(node.orelse, frame)
    ),
    ast.Tuple: lambda node, frame: _items(node.elts, frame),
    ast.List: lambda node, frame: List(_items(node.elts, frame)),
    ast.Set: lambda node, frame: frozenset(_items(node.elts, frame)),
    ast.ListComp: lambda node, frame: _produced(node, frame).collected(),
    ast.DictComp: lambda node, frame: objects.own_dictionary(_produced(node, frame)),
    ast.JoinedStr: lambda node, frame: "".join(_items(node.values, frame)),
    ast.GeneratorExp: lambda node, frame: _produced(node, frame.capture()),
    ast.FormattedValue: _text,
    ast.Dict: _dictionary,
    ast.Slice: _slice,
    ast.Compare: _comparison,
    ast.UnaryOp: _unary,
    ast.NamedExpr: _named,
    ast.Call: _call,
    ast.Lambda: closure_of,
}
