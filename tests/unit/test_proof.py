"""Which queries may be patched. `o` and `l` are read for the touched keys only, and `p` whole."""

import pytest

from daybook.transform.patching import queries
from daybook.transform.patching.proof import Unproved, prove

COLUMNS = {("pg_temp", "o"): ["k", "c", "v"], ("pg_temp", "l"): ["k", "n", "v"], ("s", "p"): ["k", "c", "name"]}
WITH = "with recursive o as (select * from pg_temp.o), l as (select * from pg_temp.l), p as (select * from s.p)"


def check(text, key="k", model_key=("k",)):
    query = queries.parse(f"{WITH} {text}")
    prove(query, COLUMNS, {"o": key, "l": key}, list(model_key))


@pytest.mark.parametrize(
    "text",
    [
        "select * from o where v > 0",
        "select k, sum(v) as v from o group by 1 having count(*) > 1",
        "select c as k2, k from o group by c, k",
        "select distinct on (k) k, v from o order by k, v",
        "select k, rank() over w from o window w as (partition by c, k order by v)",
        "select o.k, p.name from o left join p on o.c = p.c",
        "select o.k from p join o on o.c = p.c",
        "select k, n from o join l using (k)",
        "select k, count(n) from o left join l using (k) group by k",
        "select l.k from o join l on l.n > 0 and (o.k = l.k)",
        "select k, v from o union all select k, n from l",
        "select k, (select max(name) from p where p.c = o.c) from o",
        "select o.k, x from o cross join lateral generate_series(1, v) as x",
        "select k from (select k, v from o) as t (k, w)",
        ", top as (select * from p order by c limit 1) select o.k from o cross join top",
        ", r as (select k, 1 as i from o union all select l.k, i + 1 from r join l on l.k = r.k) select * from r",
    ],
)
def test_proved(text):
    check(text)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("select c as k from o", "does not take `k`"),
        ("select max(k) as k from o", "does not take `k`"),
        ("select w as k from (select k, v from o) as t (x, w)", "does not take `k`"),
        ("select l.k from o left join l on o.k = l.k", "does not take `k`"),
        ("select k from o union all select n from l", "does not take `k`"),
        (", r as (select k, 1 as i from o union all select k + 1, i + 1 from r where i < 3) select * from r", "`k`"),
        ("select max(k) as k from o group by c", "`group by`"),
        ("select k, sum(v) from o group by rollup (k)", "`group by`"),
        ("select distinct on (c) k from o", "`distinct on`"),
        ("select k, v / sum(v) over () from o", "a window"),
        ("select k, rank() over w from o window w as (partition by c)", "a window"),
        ("select k from o order by v limit 3", "a limit"),
        ("select k from o order by v fetch first row only", "a limit"),
        ("(select k from o) union all (select k from l) limit 3", "a limit"),
        ("select k from (select * from o offset 1) as t", "a limit"),
        ("select o.k from o join l on o.c = l.n", "on other than their key"),
        ("select o.k from o join l on o.k = l.k or o.c = l.n", "on other than their key"),
        ("select o.k from o, l", "on other than their key"),
        ("select o.k from o cross join (select sum(v) as total from o) as t", "on other than their key"),
        ("select a.k from o a join o b on a.c = b.c", "on other than their key"),
        ("select p.k from p left join o on o.k = p.k", "an outer join"),
        ("select o.k from o full join p on o.k = p.k", "an outer join"),
        ("select k, v / (select sum(v) from o) from o", "in a subquery"),
        ("select k from o where c in (select n from l)", "in a subquery"),
        ("select o.k from o, lateral (select max(v) from l) as m", "lateral"),
        ("select k from o union all select k from p", "with a whole one"),
    ],
)
def test_not_proved(text, reason):
    with pytest.raises(Unproved, match=reason):
        check(text)


def test_a_key_may_be_an_expression_and_have_parts_in_their_order():
    check("select coalesce(v, 0) as k, count(*) from o group by 1", key="COALESCE(v, 0)")
    check("select k, v from o", key="k, v", model_key=("k", "v", "more"))
    with pytest.raises(Unproved):
        check("select coalesce(v, 1) as k from o", key="coalesce(v, 0)")
    with pytest.raises(Unproved):
        check("select k, v from o", key="k, v", model_key=("v", "k"))
