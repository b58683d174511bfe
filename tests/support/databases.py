"""A source database of each kind, on a real server, that tests write to in SQL that all of them take."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import pymysql
import pytest

from daybook.extract.mysql.connecting import login_of
from daybook.operations.onboarding import sources
from daybook.stack import programs
from tests.support.project import eventually, scratch_folder
from tests.support.shop import query

PASSWORD = "p%C3%A4ss%40word"


@contextmanager
def mysql_server(kind):
    """Gives its port. MySQL comes from conda-forge, which has no MariaDB server."""
    if kind == "mariadb" and not shutil.which("mariadbd"):
        pytest.skip("mariadbd is not on PATH")
    folder = scratch_folder()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    common = ["--no-defaults", f"--datadir={folder}/data", *(["--user=root"] if os.geteuid() == 0 else [])]
    if kind == "mysql":
        server = [programs.install(folder, ["mysql-server"]) / "mysqld", *common, "--mysqlx=off", "--skip-log-bin"]
        first = [*server, "--initialize-insecure"]
    else:
        server = ["mariadbd", *common]
        first = ["mariadb-install-db", *common, "--auth-root-authentication-method=normal"]
    subprocess.run(first, check=True, capture_output=True)
    options = [
        f"--port={port}",
        "--bind-address=127.0.0.1",
        f"--socket={folder}/socket",
        "--innodb-buffer-pool-size=1G",
    ]
    process = subprocess.Popen([*server, *options, "--default-time-zone=+09:00"], stderr=subprocess.DEVNULL)

    def answers():
        with suppress(pymysql.OperationalError):
            pymysql.connect(host="127.0.0.1", port=port, user="root").close()
            return True

    try:
        eventually(answers)
        yield port
    finally:
        process.kill()
        process.wait()
        shutil.rmtree(folder)


class NoAirflow:
    """The stages find the Connection in the environment."""

    def call(self, *arguments, **options):
        pass


class Database:
    def __init__(self, world, port=None):
        self.world, self.port = world, port
        if port:
            self.url = f"mysql://reader:{PASSWORD}@127.0.0.1:{port}/app"
            self.sql("drop database if exists app; create database app", database=None)
            self.sql("drop user if exists reader@'127.0.0.1'")
            self.sql(
                "create user reader@'127.0.0.1' identified by 'päss@word'; grant select on app.* to reader@'127.0.0.1'"
            )
        else:
            self.url = world.site.url_of("shop")
            world.shop("drop table customers, products, orders, order_items, payments; drop schema demo cascade")

    def sql(self, text, database="app"):
        """The rows of its last statement."""
        if not self.port:
            return query(self.world.shop_url, text)
        login = login_of(self.url) | {"user": "root", "password": "", "database": database}
        with pymysql.connect(**login, autocommit=True) as db, db.cursor() as cursor:
            cursor.execute("set time_zone = '+00:00', sql_mode = ''")
            for statement in filter(str.strip, text.split(";")):
                cursor.execute(statement)
            return list(cursor.fetchall())

    def add(self, monkeypatch):
        """As `daybook source add app URL` does. Returns its choices, and the columns that staging renames."""
        monkeypatch.setenv("AIRFLOW_CONN_SOURCE_APP", self.url)
        survey = sources.survey("app", self.url, [], set())
        _, renamings = sources.add(self.world.site, NoAirflow(), survey, None)
        return {choice.name: choice for choice in survey.choices}, renamings
