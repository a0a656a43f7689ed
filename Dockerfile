FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/trialcore UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.11-slim-bookworm
RUN useradd --uid 1000 --create-home trialcore && install -d -o trialcore -m 700 /data
COPY --from=build /opt/trialcore /opt/trialcore
ENV PATH=/opt/trialcore/bin:$PATH CORE_DATA_DIR=/data
USER trialcore
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["trialcore"]
CMD ["serve", "--host", "0.0.0.0"]
