# Build from the repository's root: docker build -f deploy/Dockerfile -t facebench .
FROM python:3.11-slim AS build
WORKDIR /source
COPY README.md pyproject.toml deploy/constraints.txt ./
COPY benchmark benchmark
COPY evaluation evaluation
COPY facebench facebench
COPY leaderboard leaderboard
RUN python -m venv /opt/facebench \
    && /opt/facebench/bin/pip install --no-cache-dir --constraint constraints.txt ".[production]"

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home facebench \
    && install -d -o facebench -g facebench -m 700 /var/lib/facebench
COPY --from=build /opt/facebench /opt/facebench
ENV PATH=/opt/facebench/bin:$PATH FACEBENCH_HOME=/var/lib/facebench
USER 10001
VOLUME /var/lib/facebench
EXPOSE 8000
ENTRYPOINT ["facebench"]
CMD ["serve", "--host", "0.0.0.0"]
