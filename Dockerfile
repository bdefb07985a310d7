# docker build -t herdmask .
# docker build -t herdmask:cuda --build-arg DEVICE=cuda .
ARG DEVICE=cpu

FROM python:3.14-slim-bookworm AS build
ARG DEVICE
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache ./herdmask --install /opt/herdmask $DEVICE

FROM debian:bookworm-slim
ARG DEVICE
RUN useradd --uid 1000 --create-home herdmask && install -d -o herdmask -g herdmask /data
COPY --from=build /opt/herdmask /opt/herdmask
# Other containers must reach it, so it is the published port that keeps it on loopback.
ENV PATH=/opt/herdmask/bin:$PATH \
    HERDMASK_DEVICE=$DEVICE \
    HERDMASK_HOME=/data \
    HERDMASK_HOST=0.0.0.0 \
    HERDMASK_PORT=9090
USER 1000
WORKDIR /data
# Weights, what has been learned, and files dropped on the page.
VOLUME /data
EXPOSE 9090
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import http.client as h, json, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['HERDMASK_PORT'])); c.request('GET', '/health'); exit(json.load(c.getresponse())['model'] == 'failed')"]
ENTRYPOINT ["herdmask"]
CMD ["serve"]
