# The image for Airflow's Helm chart: Daybook's own, with the project in it, and the two scripts that the chart calls.
FROM daybook:0.2.0

USER root
RUN printf '#!/bin/sh\nexec "$@"\n' > /entrypoint \
    && printf '#!/bin/sh\nwhile sleep 900; do find "$AIRFLOW_HOME/logs" -name "*.log" -mtime +15 -delete; done\n' > /clean-logs \
    && chmod 755 /entrypoint /clean-logs \
    && install -d --owner daybook /opt/airflow
COPY --chown=daybook . /project

USER 50000
ENV AIRFLOW_HOME=/opt/airflow DAYBOOK_HOME=/project DAYBOOK_STATE_DIR=/state PYTHONPATH=/project
ENTRYPOINT ["/entrypoint"]
