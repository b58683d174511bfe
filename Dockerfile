# One image for every Airflow service and for the bootstrap. The project's own files are mounted at /project.
FROM python:3.11.14-slim-bookworm

RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /build
COPY requirements.lock .
RUN uv pip install --system --no-cache --compile-bytecode --requirement requirements.lock
COPY . .
RUN uv pip install --system --no-cache --no-deps . \
    && useradd --uid 50000 --create-home daybook \
    && install -d --owner daybook /state /keys

USER 50000
WORKDIR /project
ENTRYPOINT ["python", "-m", "daybook.cli.container"]
