# One image for every Airflow service and for the bootstrap. The project's own files are mounted at /project.
FROM python:3.11.14-slim-bookworm

RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /build
COPY pyproject.toml requirements.lock ./
RUN uv pip install --system --no-cache --compile-bytecode --constraint requirements.lock --requirement pyproject.toml \
    --extra api --extra mysql --extra xlsx --extra celery --extra kafka
COPY . .
RUN uv pip install --system --no-cache --no-deps . \
    && python -m compileall -q "$(python -c 'import daybook; print(*daybook.__path__)')" \
    && useradd --uid 50000 --create-home daybook \
    && install -d --owner daybook /state /etc/seaweedfs

USER 50000
WORKDIR /project
ENTRYPOINT ["python", "-m", "daybook.cli.container"]
