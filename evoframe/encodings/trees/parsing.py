"""Parsing trees from text. Unlike DEAP's `from_string`, this evaluates no code."""

import ast
import reprlib
from functools import cache

from evoframe.encodings.trees.grammar import Grammar, Nodes


class Parser:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self._codes: dict[tuple[str, int | None], list[int]] = {}
        """The codes of each name and arity. A typed set may have several."""
        for code in range(1, len(grammar.nodes)):
            if code not in grammar.constants:
                is_call = hasattr(grammar.nodes[code], "args")
                key = _normalised(grammar.label(code)), grammar.arities[code] if is_call else None
                self._codes.setdefault(key, []).append(code)

    def __call__(self, text: str) -> Nodes:
        """Parse the text. Raises `ValueError` unless it is a tree of the grammar."""
        try:
            root = ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(f"{reprlib.repr(text)} is not an expression.") from None
        mismatches: list[ast.expr] = []

        @cache
        def parsed(node: ast.expr, wanted: int) -> Nodes:
            allowed = self.grammar.allowed[wanted]
            if isinstance(node, ast.Call) and not node.keywords:
                codes = self._codes.get((ast.unparse(node.func), len(node.args)), [])
                for code in filter(allowed.__contains__, codes):
                    children = list(map(parsed, node.args, self.grammar.argument_types[code]))
                    if all(children):
                        return [(code, 0.0), *(each for child in children for each in child)]
            if not (leaf := self._leaf(node, allowed)):
                mismatches.append(node)
            return leaf

        if not (tree := parsed(root, 0)):
            raise ValueError(
                f"{reprlib.repr(ast.unparse(mismatches[0]))} in {reprlib.repr(text)} is not of "
                "this primitive set, or not of the type that is needed there."
            )
        return tree

    def _leaf(self, node: ast.expr, allowed: frozenset[int]) -> Nodes:
        for code in self._codes.get((ast.unparse(node), None), []):
            if code in allowed:
                return [(code, 0.0)]
        try:
            value = ast.literal_eval(node)
        except (ValueError, TypeError):
            return []
        constants = self.grammar.constants
        codes = [code for code in constants if code in allowed and constants[code].can_store(value)]
        codes.sort(key=lambda code: constants[code].number_type != type(value).__name__)
        return [self.grammar.constant(codes[0], float(value))] if codes else []


def _normalised(label: str) -> str:
    try:
        return ast.unparse(ast.parse(label, mode="eval"))
    except SyntaxError:
        return label
