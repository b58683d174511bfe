"""What the demo adds to Daybook: its database, two commands and a page."""

from daybook import Demo, Extension, Page

from . import commands, generator, pages, reports

MARTS = [
    "dim_customer",
    "dim_product",
    "dm_order_statuses",
    "dm_sales",
    "dm_sales_cumulative",
    "dm_sales_today",
    "fct_order_items",
    "fct_orders",
]
STAGING = ["customer_observations", "order_items", "orders", "payments", "products"]
MODELS = [
    "intermediate/int_customer_changes.sql",
    "intermediate/int_customer_changes.yml",
    *(f"marts/{name}.{suffix}" for name in MARTS for suffix in ("sql", "yml")),
    "reports/_reports.yml",
    "reports/rpt_daily_revenue.sql",
    "reports/rpt_region_revenue.sql",
    "staging/shop/_shop__models.yml",
    "staging/shop/_shop__sources.yml",
    *(f"staging/shop/stg_shop__{name}.sql" for name in STAGING),
]
PACKAGE = [
    "__init__.py",
    "commands.py",
    "extension.py",
    "figures.py",
    "generator.py",
    "online_retail.py",
    "online_retail.sql",
    "pages.py",
    "report.py",
    "reports.py",
    "spreadsheet.py",
    "tables.sql",
    *(f"templates/{name}.html" for name in ("day", "days", "today")),
    "trade.sql",
]
FILES = [
    "dags/report_cfo_daily.py",
    *(f"dbt_project/models/{name}" for name in MODELS),
    "dbt_project/seeds/order_statuses.csv",
    "dbt_project/seeds/order_statuses.yml",
    "dbt_project/tests/customer_versions_do_not_overlap.sql",
    "include/contracts/report_cfo_daily.yml",
    *(f"include/expectations/shop/{table}.yml" for table in ("order_items", "orders", "payments")),
    *(f"include/shop/{name}" for name in PACKAGE),
    "include/sources/shop.yml",
]

extension = Extension(
    commands={"report": commands.report, "example online-retail": commands.online_retail},
    pages=[Page("report", "Report", pages.latest, pages.below)],
    demo=Demo(
        source="shop",
        files=FILES,
        reports=[reports.PREFIX],
        create_tables=generator.create_tables,
        fill=generator.fill,
        welcome=commands.welcome,
    ),
)
