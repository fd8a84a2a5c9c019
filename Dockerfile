# Yado alone, without the `local` extra: give it DATABASE_URL and TEMPORAL_ADDRESS.
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
# The lock file holds every extra. As constraints, it only pins what this install needs.
RUN python -m venv /opt/yado \
    && sed -e '/--hash/d' -e 's/ \\$//' requirements.txt > constraints.txt \
    && /opt/yado/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 1000 --create-home yado && install -d -o yado -m 700 /data
COPY --from=build /opt/yado /opt/yado
ENV PATH=/opt/yado/bin:$PATH YADO_DATA_DIR=/data YADO_BIND=0.0.0.0 YADO_LOG_FORMAT=json
USER yado
WORKDIR /home/yado
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["yado"]
CMD ["up"]
