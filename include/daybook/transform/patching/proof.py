"""Proves that a query's rows for a key depend only on its touched inputs' rows with that key.

It follows each column from the inputs to the result as a symbol. The parts of the touched key are the symbols `@0`,
`@1` and so on. A relation that holds only touched rows may be filtered and joined to whole tables freely, but may be
grouped, ranked or joined to another such relation only within the key. All that is not understood is not proved.
"""

from itertools import count

from sqlglot import exp

from daybook.transform.patching import queries
from daybook.transform.patching.marks import TOUCHED

# What each column of a relation holds, in order. None is a whole relation, of which nothing needs to be known.
Columns = dict[str, str]
Relations = dict[str, Columns | None]
# After an outer join, a column that equals a part of the key, or is null.
OR_NULL = "?"


class Unproved(Exception):
    """Its text completes the sentence "The model is built whole, because it ..."."""


def prove(query: exp.Expr, columns: dict[queries.Name, list[str]], keys: dict[str, str], model_key: list[str]) -> None:
    """`keys` has the touched key of each touched input, as SQL. Raises Unproved."""
    parts = {name: queries.expressions(key) for name, key in keys.items()}
    proof = Proof(max(map(len, parts.values())))
    for name, key in parts.items():
        proof.add_input(name, columns[TOUCHED, name], key)
    proof.require_key(queries.qualified(query, columns), model_key)


class Proof:
    """For one query, whose columns are all qualified."""

    def __init__(self, width: int) -> None:
        self.key = [f"@{position}" for position in range(width)]
        self.inputs: dict[str, Columns] = {}
        # For a key that is an expression: its part, by the expression's symbol.
        self.parts: dict[str, str] = {}
        self.numbers = count()

    def add_input(self, name: str, columns: list[str], key: list[exp.Expr]) -> None:
        held = {column: self._unknown() for column in columns}
        for part, expression in zip(self.key, key, strict=True):
            self.parts[self._symbol(expression, {"": held})] = part
        self.inputs[name] = held

    def require_key(self, query: exp.Expr, key_columns: list[str]) -> None:
        result = self._relation(query, {}) or {}
        for part, column in zip(self.key, key_columns, strict=False):
            if self._known(result.get(column, "")) != part:
                raise Unproved(f"does not take `{column}` from the key that it gives touched()")

    def _relation(self, node: exp.Expr, ctes: Relations) -> Columns | None:
        if not self._is_partial(node, ctes):
            return None
        if isinstance(node, exp.Query):
            ctes = self._with(node, ctes)
        if node.args.get("limit") or node.args.get("offset") or node.args.get("sample"):
            return self._unless_whole(node, ctes, "has a limit")
        if isinstance(node, exp.Select):
            return self._select(node, ctes)
        if isinstance(node, exp.SetOperation):
            return self._combine(self._relation(node.left, ctes), self._relation(node.right, ctes))
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier) and not node.args.get("joins"):
            return _renamed(self.inputs[node.name] if node.db else ctes[node.name], node)
        if isinstance(node, exp.Subquery) and not node.args.get("joins"):
            return _renamed(self._relation(node.this, ctes), node)
        raise Unproved("reads a touched input in a lateral or nested join")

    def _unless_whole(self, node: exp.Expr, ctes: Relations, reason: str) -> Columns | None:
        """A query may have a touched input in its `with`, and not use it itself."""
        if any(self._is_partial(child, ctes) for child in node.iter_expressions() if not isinstance(child, exp.With)):
            raise Unproved(reason)
        if isinstance(node, exp.Table):
            raise Unproved(reason)
        return None

    def _is_partial(self, node: exp.Expr, ctes: Relations) -> bool:
        for table in node.find_all(exp.Table):
            if table.db == TOUCHED or (not table.db and ctes.get(table.name) is not None):
                return True
        return False

    def _with(self, query: exp.Query, outer: Relations) -> Relations:
        ctes = dict(outer)
        for cte in query.ctes:
            if cte.parent and cte.parent.args.get("recursive") and isinstance(cte.this, exp.SetOperation):
                self._recur(cte, ctes)
            else:
                ctes[cte.alias] = _renamed(self._relation(cte.this, ctes), cte)
        return ctes

    def _recur(self, cte: exp.CTE, ctes: Relations) -> None:
        """Assume of the CTE what holds of its first rows, and weaken that until a step of the recursion keeps it."""
        ctes[cte.alias] = _renamed(self._relation(cte.this.left, ctes), cte)
        while True:
            assumed = ctes[cte.alias]
            found = ctes[cte.alias] = self._combine(assumed, self._relation(cte.this.right, ctes))
            if self._key_columns(found) == self._key_columns(assumed):
                return

    def _combine(self, left: Columns | None, right: Columns | None) -> Columns | None:
        if left is None and right is None:
            return None
        if left is None or right is None or len(left) != len(right):
            raise Unproved("combines a touched input with a whole one")
        combined = {}
        for (name, ours), theirs in zip(left.items(), right.values(), strict=True):
            is_key = self._known(ours) in self.key and self._known(ours) == self._known(theirs)
            combined[name] = self._known(ours) if is_key else self._unknown()
        return combined

    def _select(self, select: exp.Select, ctes: Relations) -> Columns | None:
        sources = self._sources(select, ctes)
        for name, clause in select.args.items():
            for node in clause if isinstance(clause, list) else [clause]:
                is_source = name in ("with_", "from_", "joins")
                if isinstance(node, exp.Expr) and not is_source and self._is_partial(node, ctes):
                    raise Unproved("reads a touched input in a subquery")
        if not sources:
            return None
        self._require_within_key(select, sources)
        columns = {each.alias_or_name: self._symbol(each.unalias(), sources) for each in select.selects}
        if len(columns) != len(select.selects) or select.is_star:
            raise Unproved("has columns that cannot be told apart")
        return columns

    def _sources(self, select: exp.Select, ctes: Relations) -> dict[str, Columns]:
        """What is known of the columns in `from`, by alias. Empty if no touched input is there."""
        sources: dict[str, Columns] = {}
        first = select.args.get("from_")
        if first and (columns := self._relation(first.this, ctes)) is not None:
            sources[first.this.alias_or_name] = columns
        for join in select.args.get("joins") or []:
            self._join(join, sources, ctes)
        return sources

    def _join(self, join: exp.Join, sources: dict[str, Columns], ctes: Relations) -> None:
        alias = join.this.alias_or_name
        joined = self._relation(join.this, ctes)
        condition = join.args.get("on")
        if condition and self._is_partial(condition, ctes):
            raise Unproved("reads a touched input in a subquery")
        if joined is None and not sources:
            return
        if join.side in ("RIGHT", "FULL") or (join.side and not sources):
            raise Unproved("has an outer join that keeps rows of untouched keys")
        if not sources:
            sources[alias] = joined or {}
            return

        matched = self._matched_parts(condition, sources, alias)
        if joined is not None:
            on_key = {part for side, part in matched if self._symbol(side, {alias: joined}) == part}
            if on_key != set(self.key):
                raise Unproved("joins two touched inputs on other than their key")
        suffix = OR_NULL if join.side else ""
        sources[alias] = {side.name: part + suffix for side, part in matched if isinstance(side, exp.Column)}

    def _matched_parts(
        self, condition: exp.Expr | None, sources: dict[str, Columns], alias: str
    ) -> list[tuple[exp.Expr, str]]:
        """The expressions of the joined relation that its condition makes equal to a part of the key."""
        if condition is None:
            return []
        condition = condition.unnest()
        matched = []
        for term in condition.flatten() if isinstance(condition, exp.And) else [condition]:
            if isinstance(term, exp.EQ | exp.NullSafeEQ):
                for side, other in ((term.left, term.right), (term.right, term.left)):
                    part = self._symbol(other, sources)
                    if part in self.key and {column.table for column in side.find_all(exp.Column)} == {alias}:
                        matched.append((side, part))
        return matched

    def _require_within_key(self, select: exp.Select, sources: dict[str, Columns]) -> None:
        """An aggregate with no `group by` needs no check: its result has no key, and is caught where that is needed."""
        aliases = {each.alias_or_name: each.unalias() for each in select.selects}

        def require(expressions: list[exp.Expr], what: str) -> None:
            meant = [aliases.get(each.name, each) if _is_alias(each) else each for each in expressions]
            if not set(self.key) <= {self._symbol(each, sources) for each in meant}:
                raise Unproved(f"has {what} that crosses its key")

        if group := select.args.get("group"):
            require(group.expressions, "a `group by`")
        if (distinct := select.args.get("distinct")) and (on := distinct.args.get("on")):
            require(on.expressions, "a `distinct on`")
        named = {window.name: window for window in select.args.get("windows") or []}
        for window in select.find_all(exp.Window):
            if window.parent_select is select:
                require(_partition(window, named), "a window")

    def _symbol(self, expression: exp.Expr, sources: dict[str, Columns]) -> str:
        expression = expression.unnest()
        if isinstance(expression, exp.Column):
            return self._known(sources.get(expression.table, {}).get(expression.name) or self._unknown())
        if isinstance(expression, exp.Coalesce):
            # This is what a column in `using` stands for.
            first, *others = [self._symbol(each, sources) for each in (expression.this, *expression.expressions)]
            if first in self.key and {other.removesuffix(OR_NULL) for other in others} == {first}:
                return first

        def spelled(node: exp.Expr) -> exp.Expr:
            return exp.var(self._symbol(node, sources)) if isinstance(node, exp.Column) else node

        return self._known(f"({expression.transform(spelled).sql('postgres', comments=False)})")

    def _known(self, symbol: str) -> str:
        return self.parts.get(symbol, symbol)

    def _unknown(self) -> str:
        return f"#{next(self.numbers)}"

    def _key_columns(self, columns: Columns | None) -> Columns:
        return {
            name: self._known(symbol) for name, symbol in (columns or {}).items() if self._known(symbol) in self.key
        }


def _renamed(columns: Columns | None, node: exp.Expr) -> Columns | None:
    """An alias may give the first columns other names."""
    if columns is None:
        return None
    names = node.alias_column_names
    return dict(zip([*names, *list(columns)[len(names) :]], columns.values(), strict=True))


def _is_alias(expression: exp.Expr) -> bool:
    return isinstance(expression, exp.Column) and not expression.table


def _partition(window: exp.Window, named: dict[str, exp.Window]) -> list[exp.Expr]:
    if window.alias in named:
        return _partition(named[window.alias], named)
    return list(window.args.get("partition_by") or [])
