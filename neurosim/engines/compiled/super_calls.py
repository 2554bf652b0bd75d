"""numba does not know `super()`. So `super().wake` is rewritten as a method of `self`."""

import ast
import linecache
from types import CodeType, FunctionType

from neurosim.engines.compiled.reach import code_objects


class _Rewriter(ast.NodeTransformer):
    def __init__(self, self_name: str, prefix: str) -> None:
        self._self_name, self._prefix = self_name, prefix

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node.value:
            case ast.Call(ast.Name("super"), []):
                me = ast.copy_location(ast.Name(self._self_name, ast.Load()), node)
                return ast.copy_location(
                    ast.Attribute(me, self._prefix + node.attr, node.ctx), node
                )
        return self.generic_visit(node)


def with_super_renamed(function: FunctionType, prefix: str) -> CodeType | None:
    """The code with `self.PREFIXname` for each `super().name`. None if it has no source."""
    code = function.__code__
    try:
        file = ast.parse("".join(linecache.getlines(code.co_filename, function.__globals__)))
    except SyntaxError:
        return None

    def compiled(*statements: ast.stmt) -> list[CodeType]:
        module = ast.Module(list(statements), [])
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        return list(
            code_objects(compile(module, code.co_filename, "exec", flags, dont_inherit=True))
        )

    # The file may have been edited since it was loaded. A notebook compiles statements one by one.
    around = [each for each in file.body if each.lineno <= code.co_firstlineno][-1:]
    if code not in compiled(*file.body) and code not in compiled(*around):
        return None
    for node in ast.walk(file):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first_line = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            if first_line == code.co_firstlineno:
                node.decorator_list = []
                renamed = _Rewriter(code.co_varnames[0], prefix).visit(node)
                return next(each for each in compiled(renamed) if each.co_name == code.co_name)
    return None
